package example.listeners;

import dev.onceguard.IdempotencyException;
import org.springframework.core.NestedExceptionUtils;

/** What becomes of a message that was not handled. */
final class Failures {
    private Failures() {}

    /**
     * After {@code in_progress} or {@code store_unavailable} the message must come again, since the try that is under way
     * elsewhere may still fail. Anything else, such as {@code outcome_unknown}, is set aside for a person.
     */
    static boolean mustComeAgain(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure) instanceof IdempotencyException refusal
                && refusal.retryable();
    }
}
