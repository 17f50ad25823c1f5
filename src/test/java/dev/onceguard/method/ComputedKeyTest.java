package dev.onceguard.method;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.method.KeyValues.Box;
import dev.onceguard.method.KeyValues.Named;
import dev.onceguard.method.json.AnyJackson;
import dev.onceguard.method.json.JsonDigest;
import dev.onceguard.method.key.KeyExpression;
import dev.onceguard.method.key.KeySyntax;
import dev.onceguard.testing.Job;
import java.io.IOException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ClassPathResource;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** JUnit takes a line of a table that starts with # for a comment, so such an expression is quoted. */
class ComputedKeyTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    /** Its hash code is given, so that a test can play two JVMs. */
    record Seeded(
            String name,
            @JsonIgnore DayOfWeek day,
            @JsonIgnore int seed) {
        @Override
        public int hashCode() {
            return seed;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Seeded seeded && name.equals(seeded.name);
        }
    }

    static final class Stamped {
        final long created = System.nanoTime();

        public String getId() {
            return "1";
        }
    }

    static final class NoGetters {
        final int amount;

        NoGetters(int amount) {
            this.amount = amount;
        }
    }

    public record Event(String id, Date at) {}

    static class Sound {
        @Idempotent(value = "pay", key = "{'o-' + #event.id, #event.at.toInstant().epochSecond, #part, #maybe}")
        public void pay(Job job, Event event, Object part, Optional<String> maybe) {
            job.run("");
        }
    }

    static class ByDate {
        @Idempotent(value = "pay", key = "'o-' + #event.at")
        public void pay(Event event) {}
    }

    static class ByRecord {
        @Idempotent(value = "pay", key = "{1, #event}")
        public void pay(Event event) {}
    }

    static class ByHash {
        @Idempotent(value = "pay", key = "#id.hashCode()")
        public void pay(String id) {}
    }

    private static String key(String expression) {
        SpelNode node = new SpelExpressionParser().parseRaw(expression).getAST();
        KeySyntax.check(node, Map.of());
        return KeyExpression.text(node, KeyValues.context(), "Shop.pay");
    }

    /** Each line is an expression, a tab, and the text that the classes of 0.3.0 gave. Some count how often a part is evaluated. */
    @Test
    void aKeyThatIsAcceptedKeepsItsStoredText() throws IOException {
        assertThat(new ClassPathResource("format-1/computed-keys.tsv")
                        .getContentAsString(UTF_8)
                        .lines()
                        .map(line -> line.split("\t")))
                .hasSizeGreaterThan(300)
                .allSatisfy(row -> assertThat(key(row[0])).as(row[0]).isEqualTo(row[1]));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'o-' + #e.id",
                "#e.id + 1",
                "#e.id * 2",
                "'o-' + #nothing?.id",
                "'o-' + #nothing.id",
                "{'a', {'b', #e.id}}",
                "{#e}.![id]",
                "#nothing.![id]",
                "#empty",
                "#e",
                "'o-' + #e",
                "#e.toString()",
                "{{#noId}}",
                "'o-' + #holes",
                "'o-' + #none",
                "'o-' + #blank",
                "{{#blank}}",
                "'o-' + (#flag ? #blank : 'x')",
                "'o-' + (#flag ? null : 'x')",
                "'o-' + (#e.id ?: #nothing)",
                "#flag ? 'o-' + #e.id : 'x'",
                "#nothing ? 'a' : 'b'",
                "#e.id ?: 'o-' + #e.id",
                "('o-' + #e.id) ?: 'x'",
                "('o-' + #e.id).toUpperCase()",
                "#scoped.keyOr('o-' + #e.id)",
                "T(java.util.UUID).fromString(#e.id)"
            })
    void aNullOrBlankAnywhereMakesTheKeyMissing(String expression) {
        assertThat(key(expression)).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "#date"                          | java.util.Date                   | .toInstant()
            'o-' + #date                     | java.util.Date                   | .toInstant()
            "#date.toString()"               | java.util.Date                   | .toInstant()
            "#date.toString"                 | java.util.Date                   | .toInstant()
            "#scoped.keyOr('' + #date)"      | java.util.Date                   | .toInstant()
            {#date}.![#this]                 | java.util.Date                   | .toInstant()
            "#nothing ?: #timestamp"         | java.sql.Timestamp               | .toInstant()
            {1, #calendar}                   | GregorianCalendar                | .toInstant()
            "#sqlDate"                       | java.sql.Date                    | .toLocalDate()
            "#boxedDate"                     | java.util.Date inside a          | a method of your own
            "#boxedDate.toString()"          | java.util.Date inside a          | a method of your own
            "#boxedSet"                      | inside a                         | a method of your own
            "#boxedBytes"                    | byte[] inside a                  | a method of your own
            "#boxedSize"                     | KeyValues$Size                   | a method of your own
            "#single"                        | Set                              | new java.util.TreeSet(
            'o-' + #linked                   | LinkedHashSet                    | new java.util.TreeSet(
            "#set.![#this]"                  | Set                              | new java.util.TreeSet(
            "#set.toArray()"                 | Set                              | new java.util.TreeSet(
            "#set.stream().toList()"         | Set                              | new java.util.TreeSet(
            "#map"                           | Map                              | new java.util.TreeMap(
            "#map.toString()"                | Map                              | new java.util.TreeMap(
            "#map.![key]"                    | Map                              | new java.util.TreeMap(
            "#named"                         | KeyValues$Named                  | .toString()
            'o-' + #data                     | KeyValues$Data                   | .toString()
            "#uri"                           | java.net.URI                     | .toString()
            "#builder"                       | StringBuilder                    | .toString()
            'o-' + #present                  | java.util.Optional               | .orElse(null)
            "#thing"                         | java.lang.Object                 | Use its id
            "#thing.toString()"              | java.lang.Object                 | Use its id
            {1, #array}                      | java.lang.String[]               | Use its id
            """)
    void aPartThatIsNotPlainIsRefusedWithItsTypeAndACure(String expression, String type, String cure) {
        assertThatIllegalStateException()
                .isThrownBy(() -> key(expression))
                .withMessageContainingAll("Shop.pay", type, cure)
                .withMessageNotContainingAny("secret", "1970");
    }

    /** The texts are those that 0.3.0 gave for the value itself. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "#sqlDate.toLocalDate()"         | 2026-01-02
            new java.util.TreeSet(#single)   | [secret]
            "#named.toString()"              | secret
            'o-' + #data.toString()          | o-KeyValues.Data(id=secret)
            "#uri.toString()"                | urn:secret
            'o-' + #currency.toString()      | o-EUR
            """)
    void aCureKeepsTheSpelling(String expression, String text) {
        assertThat(key(expression)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#text.hashCode()",
                "#text.hashCode",
                "#text.hashCode() > 0 ? 'a' : 'b'",
                "T(java.util.Objects).hash('a', 1)",
                "T(java.util.Arrays).hashCode(#array)",
                "T(java.util.Arrays).deepHashCode(#array)",
                "T(System).identityHashCode(#text)",
                "T(String).format('%s', #text)",
                "'%s'.formatted(#text)",
                "T(String).valueOf(#e.id)",
                "T(java.lang.String).valueOf(#e.id)",
                "T(String).join('-', #holes)",
                "'o-'.concat(#text)",
                "T(java.util.Objects).toString(#e.id)",
                "new StringBuilder('o').append(#e.id).toString()",
                "new String('o-' + #e.id)",
                "{#e}.!['o-' + id]",
                "{#date}.![toString()]",
                "{#boxedSet}.![id.![#this]]"
            })
    void anExpressionThatCanHideAPartIsRefusedUnevaluated(String expression) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> key(expression))
                .withMessageContainingAll("spelling", "@keys.of(#order)");
    }

    @Test
    void startUpStopsForAHashOrADeclaredTypeThatIsNotPlain() {
        Map.of(
                        ByHash.class, "its key calls hashCode",
                        ByDate.class, "java.util.Date, which is not a plain part",
                        ByRecord.class, "java.util.Date inside a")
                .forEach((bean, problem) -> runner.withBean(bean).run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining(bean.getSimpleName() + ".pay")
                        .hasStackTraceContaining(problem)));
    }

    @Test
    void everyWayInRefusesADateBeforeAnyEffect() {
        runner.withBean(Sound.class).run(context -> {
            Job job = Job.create();
            Date date = Date.from(Instant.EPOCH);
            Event event = new Event("1", date);
            Sound bean = context.getBean(Sound.class);
            Operations operations = context.getBean(Operations.class);
            assertRefusesDate("Sound.pay", () -> bean.pay(job, event, date, Optional.of("a")));
            assertRefusesDate("operation pay", () -> context.getBean(IdempotencyGuard.class)
                    .run(Operation.of("pay", List.of(1, date)), int.class, attempt -> job.run("")));
            assertRefusesDate("operation pay", () -> operations.status("pay", null, date));
            assertRefusesDate("operation pay", () -> operations.cancel("pay", null, new Box(date)));
            assertThat(job.runs()).isZero();

            bean.pay(job, event, date.toInstant(), Optional.of("a"));
            bean.pay(job, event, date.toInstant(), Optional.of("a"));
            assertThat(job.runs()).isOne();
            assertThat(operations.status("pay", null, List.of("o-1", 0, Instant.EPOCH, "a")))
                    .isPresent();
        });
    }

    private static void assertRefusesDate(String owner, ThrowingCallable call) {
        assertThatIllegalStateException().isThrownBy(call).withMessageContainingAll(owner, "java.util.Date");
    }

    @Test
    void aFingerprintFollowsTheValueOnBothJacksons() throws IOException {
        for (AnyJackson json : AnyJackson.BOTH) {
            assertThat(json.digest(new NoGetters(1)))
                    .isEqualTo(json.digest(new NoGetters(1)))
                    .isNotEqualTo(json.digest(new NoGetters(2)));
            // Two items of one hash bucket come in the order in which they were added.
            for (int seed : List.of(0, 1)) {
                assertThat(json.digest(new Box(hashSet(seeded("a", 0), seeded("b", seed)))))
                        .isEqualTo(json.digest(new Box(hashSet(seeded("b", 0), seeded("a", seed)))))
                        .isNotEqualTo(json.digest(new Box(hashSet(seeded("a", 0), seeded("c", seed)))));
            }
            List<DayOfWeek> days = List.of(DayOfWeek.values());
            for (Set<?> varying : List.of(Set.copyOf(days), new HashSet<>(days))) {
                assertThat(json.digest(varying)).isEqualTo(json.digest(days));
            }
            List<String> words = List.of("pear", "fig", "apple", "plum", "lime", "date", "kiwi", "sloe");
            for (Set<?> salted : List.of(Set.copyOf(words), Collections.unmodifiableSet(Set.copyOf(words)))) {
                assertThat(json.digest(salted)).isEqualTo(json.digest(new HashSet<>(words)));
            }
        }
    }

    /** Version 0.1.0 stored the digest of the plain JSON. */
    @Test
    void aFingerprintThatIsTheSameInEveryJvmKeepsItsStoredForm() throws IOException {
        List<String> words = List.of("pear", "fig", "apple");
        Set<String> concurrent = ConcurrentHashMap.newKeySet(64);
        concurrent.addAll(words);
        List<Object> sound =
                new ArrayList<>(List.of(words, new TreeSet<>(words), concurrent, new Named("a", 1), new Stamped()));
        for (List<?> items : List.<List<?>>of(
                words,
                List.of("Aa", "BB"),
                List.of("BB", "Aa"),
                List.of(new Box(1), new Box(17)),
                List.of(new Box(17), new Box(1)))) {
            sound.addAll(List.of(
                    new LinkedHashSet<>(items),
                    new HashSet<>(items),
                    Collections.unmodifiableSet(new HashSet<>(items))));
        }
        Set<DayOfWeek> backwards = new LinkedHashSet<>(List.of(DayOfWeek.FRIDAY, DayOfWeek.MONDAY));
        sound.addAll(List.of(
                backwards,
                Collections.unmodifiableSet(backwards),
                EnumSet.allOf(DayOfWeek.class),
                Collections.unmodifiableSet(EnumSet.allOf(DayOfWeek.class))));
        for (AnyJackson json : AnyJackson.BOTH) {
            for (Object value : sound) {
                assertThat(json.digest(new Box(value)))
                        .as("%s %s", value.getClass(), value)
                        .isEqualTo(JsonDigest.of(json.write(new Box(value))));
            }
        }
    }

    private static Seeded seeded(String name, int seed) {
        return new Seeded(name, DayOfWeek.MONDAY, seed);
    }

    private static Set<Object> hashSet(Object... items) {
        return new HashSet<>(List.of(items));
    }
}
