package dev.onceguard.interleavings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Plays seeded histories on real engines. {@code -Pfull -Dinterleavings.seeds=100000} looks further. */
class InterleavingsTest {
    private static final long SEEDS = Long.getLong("interleavings.seeds", 4000);
    private static final ClassLoader LOADER = new DivertingLoader();

    /** A decline after a doubt, a pending charge against a cancel and the deadline, a keyed step that is undone, and the events. */
    private static final List<String> TURNS = List.of(
            "^[^\\]]*declines=true, keyed=true.*charge#1 times out.*charge#2 is declined.*told: UNDOING, NEEDS_PERSON",
            "is told PENDING.*the cancel is accepted.*told: CANCELLED, CANCELLED",
            "is told PENDING.*told: CANCELLED, TIME_RAN_OUT",
            "is told PENDING.*told: DONE, FINISHED",
            "^[^\\]]*keyed=true.*charge#1 times out.*write of UNDOING.*calls for charge#.*undoes charge#");

    @Test
    void noneOfTheFirstHistoriesBreaksAPromise() throws Exception {
        assertPromisesKept(300, trace -> {});
    }

    @Tag("full")
    @Test
    void noHistoryBreaksAPromise() throws Exception {
        Set<String> endings = new HashSet<>();
        List<Pattern> unmet = new ArrayList<>();
        TURNS.forEach(turn -> unmet.add(Pattern.compile(turn, Pattern.DOTALL)));

        assertPromisesKept(SEEDS, trace -> {
            endings.add(trace.substring(trace.lastIndexOf('\t') + 1));
            unmet.removeIf(turn -> turn.matcher(trace).find());
        });

        // Histories that no longer get this far would prove little.
        assertThat(unmet).isEmpty();
        assertThat(String.join("\n", endings))
                .contains(
                        "ends DONE,",
                        "ends UNDONE",
                        "ends CANCELLED",
                        "ends IN_DOUBT",
                        "ends STUCK",
                        "ends DIVERGED",
                        "[LATE] listed");
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() throws Exception {
        for (long seed = 1; seed <= 100; seed++) {
            assertThat(play(seed)).isEqualTo(play(seed));
        }
    }

    private static void assertPromisesKept(long seeds, Consumer<String> eachTrace) throws ReflectiveOperationException {
        Map<String, List<String>> broken = new TreeMap<>();
        for (long seed = 1; seed <= seeds; seed++) {
            String trace = play(seed);
            eachTrace.accept(trace);
            trace.lines()
                    .filter(line -> line.contains(Promises.BROKEN))
                    .findFirst()
                    .ifPresent(line -> broken.computeIfAbsent(
                                    line.substring(line.indexOf('\t') + 1), first -> new ArrayList<>())
                            .add(trace));
        }

        StringBuilder report = new StringBuilder();
        broken.forEach((promise, traces) -> report.append("%n%s, in %d histories. The shortest:%n%s%n"
                .formatted(promise, traces.size(), Collections.min(traces, Comparator.comparingInt(String::length)))));
        assertThat(broken).withFailMessage(report::toString).isEmpty();
    }

    private static String play(long seed) throws ReflectiveOperationException {
        return (String) LOADER.loadClass(History.class.getName())
                .getMethod("play", long.class)
                .invoke(null, seed);
    }
}
