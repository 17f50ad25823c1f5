package dev.onceguard.store;

import java.util.UUID;
import lombok.With;

/** What a store holds under one name, whatever its format. Times are milliseconds from now, on the store's clock. */
public sealed interface Slot {
    Slot EMPTY = new Empty();

    /** How long until it expires. */
    long life();

    /** Nothing, or nothing that has not expired. */
    record Empty() implements Slot {
        @Override
        public long life() {
            return 0;
        }
    }

    /** A token that is not spent. Its value is {@link Store#ANYONE}, or the digest of its caller. */
    record Token(String value, long life) implements Slot {}

    /**
     * A record that has an owner: it is running, in doubt, or spent by hand.
     *
     * @param spender as {@link Submission#spender()}
     * @param refund the token that a release puts back. A key's record has one too, and never uses it
     */
    @With
    record Owned(
            RecordState state,
            RecordView.Attempted attempt,
            String spender,
            long lease,
            long life,
            long retention,
            Token refund)
            implements Slot {
        public UUID owner() {
            return attempt.owner();
        }

        public Digest request() {
            return attempt.submission().request();
        }

        public boolean is(RecordState expected, UUID expectedOwner) {
            return state == expected && owner().equals(expectedOwner);
        }

        public boolean hasLapsed() {
            return lease <= 0;
        }

        /** Whether only an operator, a resolver or a takeover can move it on. */
        public boolean isUnsettled() {
            return state == RecordState.IN_DOUBT || (state == RecordState.RUNNING && hasLapsed());
        }
    }

    record Done(Digest request, String spender, Answer answer, long life) implements Slot {}

    /** It is damaged, or of a newer format. It is never treated as absent, and never changed. */
    record Unreadable(long life) implements Slot {}
}
