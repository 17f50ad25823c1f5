package dev.onceguard.test;

import dev.onceguard.Attempt;
import dev.onceguard.Step;
import dev.onceguard.record.StepRules;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Watches the lookups for effects that are known to have happened. One serves all trials of a test. */
final class Lookups {
    /** Time passes for the record alone, so a stand-in that lags on the real clock is really waited for. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final long PAUSE_MILLIS = 20;

    /** By their derived keys, with the {@code System.nanoTime} at which they happened. */
    private final Map<String, Long> effects = new ConcurrentHashMap<>();

    /** The steps whose lookups have missed an effect for good, which is left for the check to see. */
    private final Set<String> blind = ConcurrentHashMap.newKeySet();

    private final @Nullable Consumer<Boolean> outage;

    Lookups(@Nullable Consumer<Boolean> outage) {
        this.outage = outage;
    }

    void happened(Attempt attempt) {
        effects.putIfAbsent(attempt.derivedKey(), System.nanoTime());
    }

    /** Its lookup may rightly find nothing from now on. */
    void undone(String derivedKey) {
        effects.remove(derivedKey);
    }

    <T extends @Nullable Object> Step<T> watched(Step<T> step, Consumer<String> problems) {
        Step.Lookup<T> lookup = step.lookup();
        Duration lag = Duration.ofMillis(StepRules.of(step, true, false).lag());
        return lookup == null
                ? step
                : step.withLookup(attempt -> find(step.name(), lookup, lag, attempt, problems), lag);
    }

    private <T extends @Nullable Object> Optional<? extends T> find(
            String step, Step.Lookup<T> lookup, Duration lag, Attempt attempt, Consumer<String> problems)
            throws Exception {
        Long since = effects.get(attempt.derivedKey());
        if (since == null || blind.contains(step)) {
            return lookup.find(attempt);
        }
        Duration missed = null;
        for (Duration age = Duration.ZERO; age.compareTo(PATIENCE) < 0; Thread.sleep(PAUSE_MILLIS)) {
            age = Duration.ofNanos(System.nanoTime() - since);
            Optional<? extends T> found = lookup.find(attempt);
            if (found.isPresent()) {
                if (missed != null && missed.compareTo(lag) > 0) {
                    problems.accept("the lookup of " + step
                            + " missed its effect for longer than its lag. Give withLookup a longer one");
                }
                if (swallowsErrors(lookup, attempt)) {
                    problems.accept("the lookup of " + step
                            + " is empty when it fails, so the step would run again. Let every failure throw");
                }
                return found;
            }
            missed = age;
        }
        blind.add(step);
        return Optional.empty();
    }

    /** With no attempt it fails at its first use of that, which a broad catch then hides. */
    @SuppressWarnings("NullAway") // That is the failure.
    private boolean swallowsErrors(Step.Lookup<?> lookup, Attempt attempt) {
        if (outage == null) {
            return isEmpty(() -> lookup.find(null));
        }
        outage.accept(true);
        try {
            return isEmpty(() -> lookup.find(attempt));
        } finally {
            outage.accept(false);
        }
    }

    private static boolean isEmpty(Callable<Optional<?>> lookup) {
        try {
            return lookup.call().isEmpty();
        } catch (Exception rightly) {
            return false;
        }
    }
}
