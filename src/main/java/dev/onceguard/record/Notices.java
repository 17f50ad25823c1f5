package dev.onceguard.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.OperationEnded;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.OperationEnded.StepEnd;
import dev.onceguard.OperationEnded.StepState;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The events that a record owes the application. Each is written with the change that it tells of. */
public final class Notices {
    private static final int MOST_STEPS = 100;

    private Notices() {}

    /** For a change that no client is told of. It adds an event if that has settled what was to finish by itself. */
    public static OperationRecord ifEnded(OperationRecord before, OperationRecord after, Reason reason, long now) {
        return before.plan() != null && !after.isUnderWay() && !RecordState.of(after, now).isListed
                ? added(after, before, reason, now)
                : after;
    }

    /** The same for a client that had been told to ask again by the time that the store confirmed the end. Null if there is nothing to add. */
    public static @Nullable OperationRecord ifUnheard(
            OperationRecord before, OperationRecord found, Reason reason, long now) {
        boolean itsEnd = found.phase() == Phase.DONE
                ? !found.is(Mark.UNOPENED)
                : found.phase() == Phase.FREE && found.round() > before.round();
        return itsEnd && !RecordState.of(found, now).isListed && found.notices().isEmpty()
                ? added(found.withSubmission(before.submission()), before, reason, now)
                : null;
    }

    /** Every write passes here. A person is called once, however many tries meet the same trouble. */
    static OperationRecord ifPersonIsNeeded(OperationRecord record, long now) {
        if (!record.isToFinish() || record.hold() == Hold.RUNNING) {
            return record;
        }
        return Need.of(record, now) == Need.NONE
                ? record.unmarked(Mark.PERSON_CALLED)
                : requireNonNullElse(calling(record, now), record);
    }

    /** Returns null unless it needs a person, and none has been called. Time alone can bring that about, with no write. */
    public static @Nullable OperationRecord calling(OperationRecord record, long now) {
        return record.isToFinish() && !record.is(Mark.PERSON_CALLED) && Need.of(record, now) != Need.NONE
                ? added(record.marked(Mark.PERSON_CALLED), record, Reason.NEEDS_PERSON, now)
                : null;
    }

    private static OperationRecord added(OperationRecord record, OperationRecord withSteps, Reason reason, long now) {
        List<StepEntry> steps = withSteps.steps();
        Submission first = withSteps.submission();
        OperationEnded event = new OperationEnded(
                // A try ends once, so an event that is written twice is the same event.
                reason == Reason.NEEDS_PERSON
                        ? UUID.randomUUID()
                        : UUID.nameUUIDFromBytes(withSteps.owner().toString().getBytes(UTF_8)),
                first.type(),
                first.caller(),
                first.key(),
                RecordState.of(record, now).toldOf(record),
                reason,
                steps.stream()
                        .skip(Math.max(0, steps.size() - MOST_STEPS))
                        .map(entry -> new StepEnd(entry.name(), state(entry), withSteps.derivedKey(entry.name())))
                        .toList());
        return record.withNotices(
                Stream.concat(record.notices().stream(), Stream.of(event)).toList());
    }

    private static StepState state(StepEntry entry) {
        return switch (entry.state()) {
            case BEGUN -> StepState.IN_DOUBT;
            case DONE -> StepState.DONE;
            case UNDONE -> StepState.UNDONE;
            case FAILED, REMEMBERED -> StepState.NO_EFFECT;
        };
    }

    /** Keeps other instances from publishing them for so long. Returns null unless they are due. They wait for a try that is running, unless it is overdue. */
    public static @Nullable OperationRecord taken(OperationRecord record, long lease, long now) {
        return record.notices().isEmpty()
                        || (record.isRunning(now) && Need.of(record, now) != Need.OVERDUE)
                        || now < record.noticesDue()
                ? null
                : record.withNoticesDue(now + lease);
    }

    /** Returns null if it has none of them any more. */
    public static @Nullable OperationRecord published(OperationRecord record, List<OperationEnded> events) {
        List<OperationEnded> rest = record.notices().stream()
                .filter(event -> !events.contains(event))
                .toList();
        return rest.size() == record.notices().size()
                ? null
                : record.withNotices(rest).withNoticesDue(0);
    }
}
