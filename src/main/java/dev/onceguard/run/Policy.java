package dev.onceguard.run;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import dev.onceguard.store.Answer;
import java.time.Duration;
import java.util.List;
import lombok.Builder;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * How one operation is guarded. The components mean what the attributes of {@link Idempotent} with their names mean.
 *
 * @param waitFor null for no wait
 * @param retention null for the property's
 * @param isStep whether the run is a step, whose failure is presumed to have had an effect unless it is in retryFor
 */
@Builder(toBuilder = true)
public record Policy(
        String type,
        KeySource keySource,
        boolean required,
        OnDuplicate onDuplicate,
        String message,
        OnCrash onCrash,
        List<Class<? extends Throwable>> noRetryFor,
        Statuses replayFor,
        @Nullable Duration waitFor,
        @Nullable Duration retention,
        boolean transactional,
        List<Class<? extends Throwable>> undoFor,
        @Nullable Duration finishWithin,
        List<Class<? extends Throwable>> pendingFor,
        List<Class<? extends Throwable>> retryFor,
        boolean isStep) {
    /** What names an operation. */
    public enum KeySource {
        /** A key that the client chose. */
        CLIENT,
        /** A token that the server issued. */
        TOKEN,
        /** A key that the application computes. */
        COMPUTED,
        /** The request itself, for debouncing. */
        REQUEST
    }

    public Policy {
        BusinessTypes.checked(type);
        if (waitFor != null) {
            Durations.checked("waitFor", waitFor);
        }
        if (retention != null) {
            Durations.checked("retention", retention);
        }
        if (finishWithin != null) {
            Durations.checked("finishWithin", finishWithin);
        }
        if (finishWithin != null || !undoFor.isEmpty()) {
            Assert.isTrue(
                    !transactional,
                    "undoFor and finishWithin work through steps, which cannot run inside a transaction. Remove transactional, and use withTransactional on the step that writes");
            Assert.isTrue(
                    required && keySource != KeySource.REQUEST,
                    "undoFor and finishWithin need a key for every call. Remove required = false or debounce");
        }
        Assert.isTrue(
                finishWithin != null || pendingFor.isEmpty(),
                "pendingFor needs finishWithin, which says how long to wait. Add that");
        Assert.isTrue(
                !transactional || noRetryFor.isEmpty(),
                "a transactional run is never in doubt. Remove noRetryFor or transactional");
        Assert.isTrue(
                replayFor.isEmpty() || onDuplicate == OnDuplicate.REPLAY,
                "replayFor needs a stored answer, and REJECT stores none. Remove one");
    }

    /** Lombok fills it in. Javadoc, which does not run Lombok, needs to see it. */
    @SuppressWarnings("NullAway.Init") // Its fields are set by of().
    public static class PolicyBuilder {}

    /** Returns a builder that holds the annotation's defaults. */
    public static PolicyBuilder of(String type) {
        return builder()
                .type(type)
                .keySource(KeySource.CLIENT)
                .required(true)
                .onDuplicate(OnDuplicate.REPLAY)
                .message("")
                .onCrash(OnCrash.HOLD)
                .noRetryFor(List.of())
                .retryFor(List.of())
                .undoFor(List.of())
                .pendingFor(List.of())
                .replayFor(Statuses.NONE);
    }

    public boolean debounce() {
        return keySource == KeySource.REQUEST;
    }

    /** Whether a response with this status is stored for repeats. */
    boolean stores(int status) {
        return onDuplicate == OnDuplicate.REPLAY && (status < 400 || replayFor.contains(status));
    }

    public boolean replays(Answer stored) {
        return onDuplicate == OnDuplicate.REPLAY && stored.isPresent();
    }

    /** Whether the work is safe to repeat, whatever it is seen to have done. With finishWithin alone, an effect outside a step is not. */
    boolean reruns() {
        return transactional || debounce() || onCrash == OnCrash.RERUN;
    }

    /** Whether its steps may be undone. */
    public boolean undoes() {
        return finishWithin != null || !undoFor.isEmpty();
    }

    /** Whether the end of its run may still take the work's answer back, so that none of it may leave before. */
    public boolean mayRetract() {
        return transactional || undoes();
    }
}
