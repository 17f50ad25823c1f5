package dev.onceguard.interleavings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Plays seeded histories on real engines. {@code -Dinterleavings.seeds=100000} looks further. */
class InterleavingsTest {
    private static final long SEEDS = Long.getLong("interleavings.seeds", 4000);
    private static final ClassLoader LOADER = new DivertingLoader();

    @Test
    void noHistoryBreaksAPromise() throws Exception {
        Map<Long, String> broken = new TreeMap<>();
        Set<String> endings = new HashSet<>();
        for (long seed = 1; seed <= SEEDS; seed++) {
            String trace = play(seed);
            endings.add(trace.substring(trace.lastIndexOf('\t') + 1));
            if (trace.contains(Promises.BROKEN)) {
                broken.put(seed, trace);
            }
        }

        broken.entrySet().stream()
                .min(Comparator.comparingInt(history -> history.getValue().length()))
                .ifPresent(shortest -> fail("%d of %d histories break a promise. The shortest has seed %d:%n%s", broken.size(), SEEDS, shortest.getKey(), shortest.getValue()));
        // Histories that no longer get this far would prove little.
        assertThat(String.join("\n", endings))
                .contains("ends DONE,", "ends UNDONE", "ends CANCELLED", "ends IN_DOUBT", "ends STUCK", "ends DIVERGED", "[LATE] listed");
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() throws Exception {
        for (long seed = 1; seed <= 100; seed++) {
            assertThat(play(seed)).isEqualTo(play(seed));
        }
    }

    @SuppressWarnings("unchecked") // It is what History.play returns.
    private static String play(long seed) throws ReflectiveOperationException {
        return String.join("\n", (List<String>) LOADER.loadClass(History.class.getName()).getMethod("play", long.class).invoke(null, seed));
    }
}
