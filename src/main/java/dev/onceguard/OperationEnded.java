package dev.onceguard;

import java.util.List;
import java.util.UUID;

/**
 * A Spring event: an operation under {@link Idempotent#finishWithin()} has ended with no client there, or has come to need a
 * person. It is kept in the operation's record until its listeners have been called, so a crash may repeat it. A listener
 * that throws is not called again, and changes no outcome.
 *
 * @param id the same each time that this event is published, and so a key for a listener's own guard
 * @param businessType the operation's type
 * @param caller its caller; empty for an anonymous one, and for a key that is the same for everyone
 * @param key its key or token
 * @param state where it stood then
 * @param reason why
 * @param steps its last 100 steps, in the order in which they began
 */
public record OperationEnded(
        UUID id,
        String businessType,
        String caller,
        String key,
        Operations.State state,
        Reason reason,
        List<StepEnd> steps) {
    /** Why an operation has ended. */
    public enum Reason {
        /** The work has succeeded, and nobody need look at it. */
        FINISHED,
        /** It was undone for an exception of {@link Step#withDeclineFor}. */
        DECLINED,
        /** It was undone for the work's own no, such as a 4xx or an exception of {@link Idempotent#undoFor()}. */
        REFUSED,
        /** It was undone because its time had run out. */
        TIME_RAN_OUT,
        /** It was undone because its client or the application had cancelled it. */
        CANCELLED,
        /** An operator has had it undone, or has closed it. Only they know what stands of one that they have closed. */
        OPERATOR,
        /** It is in the operator's list, and waits there. Unless its state is {@code DONE}, another event follows. */
        NEEDS_PERSON
    }

    /** What has become of a step. */
    public enum StepState {
        /** Its effect stands. */
        DONE,
        /** Its effect was taken back. */
        UNDONE,
        /** It has had no effect. */
        NO_EFFECT,
        /** Nobody knows. */
        IN_DOUBT
    }

    /**
     * One step of the operation.
     *
     * @param name its name
     * @param state what has become of it
     * @param derivedKey the key that its provider was given
     */
    public record StepEnd(String name, StepState state, String derivedKey) {
        @Override
        public String toString() {
            return "StepEnd[" + state + "]";
        }
    }

    @Override
    public String toString() {
        return "OperationEnded[" + businessType + ", " + state + ", " + reason + "]";
    }
}
