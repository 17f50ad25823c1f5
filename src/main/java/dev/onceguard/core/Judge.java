package dev.onceguard.core;

import dev.onceguard.FailureClassifier;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Decides the verdict on what the work threw or returned. */
@CommonsLog
@RequiredArgsConstructor
public final class Judge {
    private final List<FailureClassifier> classifiers;

    public Verdict threw(Policy policy, Throwable thrown) {
        Throwable own = thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (own instanceof Error || isGivenUp(own)) {
            return Verdict.IN_DOUBT;
        }
        boolean unknown = causes(thrown).stream()
                .anyMatch(cause -> policy.noRetryFor().stream().anyMatch(type -> type.isInstance(cause)));
        return unknown ? Verdict.IN_DOUBT : Verdict.FAILED;
    }

    public Verdict returned(Policy policy, @Nullable Object value) {
        for (FailureClassifier classifier : classifiers) {
            try {
                if (classifier.isFailure(policy.type(), value)) {
                    return Verdict.FAILED;
                }
            } catch (RuntimeException e) {
                log.error("A FailureClassifier threw " + e.getClass().getName() + ", so a run of " + policy.type()
                        + " counts as done");
            }
        }
        return Verdict.DONE;
    }

    /** Neither {@code cancel} nor {@code orTimeout} stops the work behind a future. */
    private static boolean isGivenUp(Throwable thrown) {
        return thrown instanceof CancellationException
                || (thrown instanceof TimeoutException
                        && hasFrame(thrown, frame -> frame.getClassName()
                                .equals("java.util.concurrent.CompletableFuture$Timeout")));
    }

    private static boolean hasFrame(Throwable thrown, Predicate<StackTraceElement> test) {
        return Stream.of(thrown.getStackTrace()).anyMatch(test);
    }

    private static List<Throwable> causes(Throwable thrown) {
        // The limit ends a chain that loops.
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(100)
                .toList();
    }
}
