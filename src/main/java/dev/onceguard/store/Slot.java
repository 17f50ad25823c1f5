package dev.onceguard.store;

import dev.onceguard.record.Submission;
import java.util.UUID;
import lombok.With;

/** What a store holds under one name, whatever its format. Times are milliseconds from now, on the store's clock. */
public sealed interface Slot {
    Slot EMPTY = new Empty();

    /** How long until it expires. */
    long life();

    /** Whether it belongs in the operator's list. */
    boolean isUnsettled();

    /** Nothing, or nothing that has not expired. */
    record Empty() implements Slot {
        @Override
        public long life() {
            return 0;
        }

        @Override
        public boolean isUnsettled() {
            return false;
        }
    }

    /** A token that is not spent. Its value is {@link Store#ANYONE}, or the digest of its caller. */
    record Token(String value, long life) implements Slot {
        @Override
        public boolean isUnsettled() {
            return false;
        }
    }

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

        /** Only an operator, a resolver or a takeover can move it on. */
        @Override
        public boolean isUnsettled() {
            return state == RecordState.IN_DOUBT || (state == RecordState.RUNNING && hasLapsed());
        }
    }

    record Done(Digest request, String spender, Answer answer, long life) implements Slot {
        @Override
        public boolean isUnsettled() {
            return false;
        }
    }

    /**
     * A record of format 2: a journal, or one of its pages. Its body means nothing to a store, which only swaps it.
     *
     * @param state running under a lease, in doubt if it is to be listed, and otherwise done
     * @param version differs for each write, except for a renewal of the lease
     * @param age how long ago its body's clock started
     * @param pause how long after its lease it is due, or {@link #NEVER}
     */
    @With
    record Versioned(
            RecordState state, UUID owner, long version, long age, long lease, long pause, long life, Answer body)
            implements Slot {
        public static final long NEVER = -1;
        public static final UUID NOBODY = new UUID(0, 0);

        /** One whose body never changes, so that it can be removed without being read. */
        public static Versioned constant(long life, Answer body) {
            return new Versioned(RecordState.DONE, NOBODY, 1, 0, 0, NEVER, life, body);
        }

        public boolean isHeldBy(UUID attempt) {
            return state == RecordState.RUNNING && owner.equals(attempt);
        }

        public boolean isScheduled() {
            return pause != NEVER;
        }

        public long dueIn() {
            return lease + pause;
        }

        public boolean isDue() {
            return isScheduled() && dueIn() <= 0;
        }

        @Override
        public boolean isUnsettled() {
            return state == RecordState.IN_DOUBT || (state == RecordState.RUNNING && lease <= 0);
        }
    }

    /** It is damaged, or of a newer format. It is never treated as absent, and never changed. */
    record Unreadable(long life) implements Slot {
        @Override
        public boolean isUnsettled() {
            return true;
        }
    }
}
