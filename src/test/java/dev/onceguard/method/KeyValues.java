package dev.onceguard.method;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Currency;
import java.util.Date;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.ToString;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** The variables of the expressions in {@link ComputedKeyTest}. Its frozen spellings depend on each. */
@SuppressWarnings("UnnecessaryStringBuilder") // One is a value under test.
public final class KeyValues {
    public record Box(Object id) {}

    public record Scoped(String tenant, Long id) {
        public String key() {
            return tenant + ":" + id;
        }

        public String keyOr(String given) {
            return given == null ? key() : given;
        }
    }

    public record Named(String id, Object unshown) {
        @Override
        public String toString() {
            return id;
        }
    }

    /** Its text is like that of a Kotlin data class. */
    @ToString
    public static final class Data {
        final String id = "secret";
    }

    public enum Size {
        LARGE {
            @Override
            public String toString() {
                return "groß";
            }
        }
    }

    private KeyValues() {}

    @SuppressWarnings("JavaUtilDate")
    public static StandardEvaluationContext context() {
        var context = new StandardEvaluationContext();
        context.setVariable("text", "茶 a,b\\c");
        context.setVariable("word", "null");
        context.setVariable("letter", 'x');
        context.setVariable("count", 7);
        context.setVariable("big", Long.MIN_VALUE);
        context.setVariable("fraction", 1.5e10);
        context.setVariable("amount", new BigDecimal("1.50"));
        context.setVariable("huge", BigInteger.TEN.pow(30));
        context.setVariable("flag", true);
        context.setVariable("day", DayOfWeek.MONDAY);
        context.setVariable("size", Size.LARGE);
        context.setVariable("uuid", new UUID(1, 2));
        context.setVariable("instant", Instant.ofEpochMilli(1500));
        context.setVariable("localDate", LocalDate.of(2026, 1, 2));
        context.setVariable("localTime", LocalDateTime.of(2026, 1, 2, 3, 4));
        context.setVariable("zoned", ZonedDateTime.of(2026, 1, 2, 3, 4, 5, 6, ZoneId.of("Asia/Tokyo")));
        context.setVariable("zone", ZoneId.of("Asia/Tokyo"));
        context.setVariable("month", YearMonth.of(2026, 1));
        context.setVariable("duration", Duration.ofSeconds(90));
        context.setVariable("bytes", new byte[] {1, -2});
        context.setVariable("array", new String[] {"a", "b,c"});
        context.setVariable("numbers", new int[] {1, 2});
        context.setVariable("list", List.of("a", 1, DayOfWeek.FRIDAY));
        context.setVariable("deque", new ArrayDeque<>(List.of(2, 1)));
        context.setVariable("sorted", new TreeSet<>(Set.of("b", "a")));
        context.setVariable("days", EnumSet.of(DayOfWeek.FRIDAY, DayOfWeek.MONDAY));
        context.setVariable("sortedMap", new TreeMap<>(Map.of("b", 2, "a", 1)));
        context.setVariable("scoped", new Scoped("t", 7L));
        context.setVariable("nested", new Box(List.of(new Box("null"), DayOfWeek.MONDAY)));
        context.setVariable("present", Optional.of("a"));

        context.setVariable("e", new Box(null));
        context.setVariable("noId", new Scoped("t", null));
        context.setVariable("holes", Arrays.asList("a", null));
        context.setVariable("empty", Optional.empty());
        context.setVariable("blank", " ");
        context.setVariable("none", List.of());

        context.setVariable("date", new Date(0));
        context.setVariable("sqlDate", java.sql.Date.valueOf("2026-01-02"));
        context.setVariable("timestamp", new Timestamp(0));
        context.setVariable("calendar", new GregorianCalendar());
        context.setVariable("set", Set.of("a", "b"));
        context.setVariable("single", Set.of("secret"));
        context.setVariable("linked", new LinkedHashSet<>(List.of("b", "a")));
        context.setVariable("map", Map.of("a", 1, "b", 2));
        context.setVariable("thing", new Object());
        context.setVariable("named", new Named("secret", null));
        context.setVariable("data", new Data());
        context.setVariable("uri", URI.create("urn:secret"));
        context.setVariable("currency", Currency.getInstance("EUR"));
        context.setVariable("builder", new StringBuilder("secret"));
        context.setVariable("counter", new AtomicInteger());
        context.setVariable("boxedDate", new Box(new Date(0)));
        context.setVariable("boxedSet", new Box(Set.of("a", "b")));
        context.setVariable("boxedBytes", new Box(new byte[1]));
        context.setVariable("boxedSize", new Box(Size.LARGE));
        return context;
    }
}
