package dev.onceguard.record;

import dev.onceguard.Operations.State;
import dev.onceguard.record.Journal.Hold;
import dev.onceguard.record.Journal.Phase;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a client is told of its journal, and what its cancel does to that. Each is a pure function. */
public final class Cancelling {
    private Cancelling() {}

    public static State state(Journal journal, long now) {
        if (!journal.isUnderWay()) {
            return journal.hasSucceeded()
                    ? State.DONE
                    : journal.phase() == Phase.CANCELLED && !journal.isUnbound(now) ? State.CANCELLED : State.UNDONE;
        }
        if (journal.hold() == Hold.IN_DOUBT || (journal.hasLapsed(now) && journal.plan() == null)) {
            return State.IN_DOUBT;
        }
        return journal.phase() == Phase.UNDOING
                ? State.UNDOING
                : journal.isRunning(now) ? State.RUNNING : State.UNFINISHED;
    }

    /** Whether it is cancelled, or will be once it is undone. */
    public static boolean isAccepted(Journal journal) {
        return journal.phase() == Phase.CANCELLED || journal.is(Journal.Mark.CANCELLING);
    }

    /** The journal that bars a key which has no record. */
    public static Journal barring(Submission key, Duration retention, long startedAt, long now) {
        Claim nobody = new Claim(
                key, Slot.Versioned.NOBODY, Claim.Mode.HOLD, Duration.ZERO, retention, retention, startedAt, 0);
        return Undoing.barred(
                Ownership.abandoned(Ownership.opened(Transitions.opened(nobody), nobody, retention, now), now), now);
    }

    /** Returns null if it changes nothing. */
    public static @Nullable Journal cancelled(Journal found, long now) {
        if (found.phase() == Phase.UNDONE || found.phase() == Phase.CANCELLED) {
            return Undoing.barred(found, now);
        }
        return found.plan() == null
                        || found.isRunning(now)
                        || found.hold() == Hold.IN_DOUBT
                        || isAccepted(found)
                        || !Undoing.isPossible(found)
                ? null
                : Ownership.released(Undoing.decided(found).marked(Journal.Mark.CANCELLING), now);
    }
}
