package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArgumentDigestTest {
    record Capture(int amount) {}

    record Refund(int amount) {}

    /** As an entity's collection, which fetches its contents when it is asked. */
    static final class Lazy extends AbstractList<String> {
        private boolean loaded;

        @Override
        public String get(int index) {
            return "";
        }

        @Override
        public int size() {
            loaded = true;
            return 0;
        }
    }

    private static String digest(Object argument) {
        return ArgumentDigest.of(new Object[] {argument});
    }

    @Test
    void differentValuesDiffer() {
        assertThat(Stream.of(
                                null,
                                "null",
                                new Capture(1),
                                new Capture(2),
                                new Refund(1),
                                List.of("a", "b"),
                                List.of("b", "a"),
                                List.of("ab"),
                                Map.of("a", 1, "b", 2),
                                Map.of("a", 2, "b", 1),
                                new byte[] {1},
                                new byte[] {2},
                                new long[] {1},
                                Optional.of(3),
                                Optional.empty(),
                                BigDecimal.TEN,
                                LocalDate.EPOCH,
                                UUID.randomUUID())
                        .map(ArgumentDigestTest::digest))
                .doesNotContainNull()
                .doesNotHaveDuplicates();
    }

    @Test
    void neitherAContainersClassNorTheOrderOfASetCounts() {
        assertThat(digest(List.of(Map.of("a", 1), new LinkedHashSet<>(List.of(1, 2)))))
                .isNotNull()
                .isEqualTo(digest(
                        new ArrayList<>(List.of(new TreeMap<>(Map.of("a", 1)), new LinkedHashSet<>(List.of(2, 1))))));
    }

    @Test
    void whatCannotBeReadHasNoDigestAndIsLeftAsItWas() {
        Iterator<String> iterator = List.of("a").iterator();
        Stream<String> stream = Stream.of("a");
        Lazy lazy = new Lazy();
        Object[] cycle = new Object[1];
        cycle[0] = cycle;
        assertThat(Stream.of(iterator, Map.of("body", stream), lazy, cycle, Collections.nCopies(1_000_000, "a"))
                        .map(ArgumentDigestTest::digest))
                .containsOnlyNulls();
        assertThat(iterator).hasNext();
        assertThat(stream).containsExactly("a");
        assertThat(lazy.loaded).isFalse();
    }
}
