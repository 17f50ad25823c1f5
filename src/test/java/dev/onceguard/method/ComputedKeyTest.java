package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.onceguard.method.json.AnyJackson;
import dev.onceguard.method.json.JsonDigest;
import dev.onceguard.method.key.KeyExpression;
import java.io.IOException;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import lombok.ToString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.expression.spel.support.StandardEvaluationContext;

class ComputedKeyTest {
    public record Box(Object id) {}

    public record Named(String id, Object unshown) {
        @Override
        public String toString() {
            return id;
        }

        public String with(String suffix) {
            return id + suffix;
        }
    }

    public record Scoped(String tenant, Long id) {
        public String key() {
            return tenant + ":" + id;
        }
    }

    public record Customer(String surname, String name) {
        public String key() {
            return surname.toLowerCase(Locale.ROOT);
        }

        public String keyOr(String given) {
            return given == null ? key() : given;
        }

        @Override
        public String toString() {
            return "surname=" + key();
        }
    }

    /** Its text is like that of a Kotlin data class. */
    @ToString
    static final class Data {
        String id;
    }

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

    private static String key(String expression) {
        var context = new StandardEvaluationContext();
        context.setVariables(Map.of(
                "e",
                new Box(null),
                "word",
                new Box("null"),
                "named",
                new Named("null", null),
                "holes",
                Arrays.asList("a", null),
                "empty",
                Optional.empty(),
                "blank",
                " ",
                "set",
                Set.of("a", "b"),
                "map",
                Map.of("a", 1, "b", 2),
                "array",
                new String[] {"a", "b"},
                "boxed",
                new Box(new int[1])));
        context.setVariable("thing", new Object());
        context.setVariable("boxedSet", new Box(Set.of("a", "b")));
        context.setVariable("day", DayOfWeek.MONDAY);
        context.setVariable("boxedDays", new Box(Set.of(DayOfWeek.MONDAY)));
        context.setVariable("nested", new Box(new Box(null)));
        context.setVariable("boxedHoles", new Box(List.of(Collections.singletonMap("a", null))));
        context.setVariable("boxedEmpty", new Box(Optional.empty()));
        context.setVariable("data", new Data());
        context.setVariable("customer", new Customer("Null", null));
        context.setVariable("noId", new Scoped("t", null));
        context.setVariable("scoped", new Scoped("t", 7L));
        context.setVariable("nullTenant", new Scoped("null", 7L));
        return new KeyExpression(expression).text(context);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'o-' + #e.id",
                "#e.id + 1",
                "'o-' + #nothing?.id",
                "'o-'.concat(#e.id)",
                "'%.2s'.formatted(#e.id)",
                "T(String).format('%s-%s', 'o', #e.id)",
                "T(String).join('-', #holes)",
                "T(String).valueOf(#e.id)",
                "{'a', {'b', #e.id}}",
                "{'a': #e.id}",
                "{#e}.![id]",
                "{#e}.!['o-' + id]",
                "#nothing.![id]",
                "'o-' + #empty",
                "{{#empty}}",
                "#e",
                "'o-' + #e",
                "#e.toString()",
                "#nested",
                "#boxedHoles",
                "#boxedEmpty",
                "#data",
                "#named.with('' + #data)",
                "new StringBuilder('o').insert(0, #e.id).toString()",
                "'o-' + #holes",
                "'o-' + #blank",
                "('o-' + #e.id).hashCode()",
                "#e.hashCode()",
                "#holes.hashCode()",
                "T(java.util.Objects).hash('o', #e)",
                "T(System).identityHashCode(#e.id)",
                "new StringBuilder('o').append(#e.id).toString()"
            })
    void aNullOrBlankAnywhereMakesTheKeyMissing(String expression) {
        assertThat(key(expression)).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#map",
                "#set",
                "{1, #set}",
                "'o-' + #set",
                "#set.![#this]",
                "#map.toString()",
                "#boxedSet",
                "#boxed",
                "#thing",
                "T(String).join('-', #set)",
                "'o-' + #thing",
                "{{#thing}}",
                "{1, #array}",
                "#thing.hashCode()",
                "#day.hashCode()",
                "#boxedDays.hashCode()",
                "#boxed.hashCode()",
                "T(java.util.Objects).hash('o', #day)",
                "T(java.util.Objects).hashCode(#array)",
                "T(System).identityHashCode(#word)",
                "'%s%s'.formatted(1, #array)"
            })
    void aValueWithNoStableTextIsAnErrorThatNamesTheCure(String expression) {
        assertThatIllegalStateException().isThrownBy(() -> key(expression)).withMessageContaining(". Use ");
    }

    /** JUnit takes a line that starts with # for a comment, so such an expression is quoted. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'o-' + #word.id                             | o-null
            "#word"                                     | Box[id=null]
            "#named"                                    | null
            'o' + (#e.id ?: '') + ' ' + 1               | o 1
            "#e.id == null ? 'none' : 'o-' + #e.id"     | none
            T(java.util.Objects).toString(#e.id, 'x')   | x
            T(java.util.Optional).ofNullable(#e.id).orElse('x') | x
            {'b': 1, 'a': #word.id}                     | {b=1\\, a=null}
            'o-' + #array                               | o-a\\,b
            T(String).join('', #array)                  | ab
            new java.util.TreeSet(#set.![#this + 1])    | [a1\\, b1]
            "#array.?[#this != 'a'].![#this.concat('c')]" | bc
            "#map['a'] + #set.size()"                   | 3
            "#map[a] + ':' + {id: 1}"                   | 1:{id=1}
            "#scoped.key() + #scoped.key"               | t:7t:7
            "#nullTenant.key()"                         | null:7
            "#noId.tenant"                              | t
            "#customer.key()"                           | null
            "#customer.key"                             | null
            {#customer}.![key]                          | null
            "#customer"                                 | surname=null
            'c-' + #customer                            | c-surname=null
            "#customer.keyOr(#e.id)"                    | null
            "#named.id"                                 | null
            "#set.hashCode()"                           | 195
            T(java.util.Objects).hash('a', 1)           | 3969
            T(java.util.Arrays).hashCode(#array)        | 4066
            "#day.name().hashCode()"                    | -2015173360
            """)
    void aSoundKeyKeepsItsStoredText(String expression, String text) {
        assertThat(key(expression)).isEqualTo(text);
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
