package dev.onceguard.core;

import dev.onceguard.FailureClassifier;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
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
        if (own instanceof Error || isGivenUp(own) || isUnknownCommit(thrown)) {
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

    /**
     * Whether a commit may have happened although this was thrown. Transaction managers throw the same types from the
     * work and from its commit, so only the stack tells them apart.
     */
    static boolean isUnknownCommit(Throwable thrown) {
        List<Throwable> causes = causes(thrown);
        if (causes.stream().anyMatch(cause -> cameFrom(cause, "triggerAfterCommit"))) {
            return true;
        }
        // Classes 22, 23, 25, 40, 42 and P0 are the database's own no; only 40003 among them means "unknown".
        return causes.stream()
                .anyMatch(cause -> cameFrom(cause, "processCommit")
                        && (cause instanceof IOException
                                || (cause instanceof SQLException sql
                                        && !String.valueOf(sql.getSQLState())
                                                .matches("(?!40003)(2[235]|4[02]|P0).*"))));
    }

    /** Frames that this thread is still inside belong to some outer commit, whose callback is running the work. */
    private static boolean cameFrom(Throwable thrown, String step) {
        return frames(thrown, step) > 0 && frames(thrown, step) > frames(new Throwable(), step);
    }

    static long frames(Throwable thrown, String step) {
        return Stream.of(thrown.getStackTrace())
                .filter(frame -> frame.getMethodName().equals(step)
                        && frame.getClassName().endsWith(".AbstractPlatformTransactionManager"))
                .count();
    }

    /** Neither {@code cancel} nor {@code orTimeout} stops the work behind a future. */
    private static boolean isGivenUp(Throwable thrown) {
        return thrown instanceof CancellationException
                || (thrown instanceof TimeoutException
                        && Stream.of(thrown.getStackTrace()).anyMatch(frame -> frame.getClassName()
                                .equals("java.util.concurrent.CompletableFuture$Timeout")));
    }

    private static List<Throwable> causes(Throwable thrown) {
        // The limit ends a chain that loops.
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(100)
                .toList();
    }
}
