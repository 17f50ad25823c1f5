package dev.onceguard.observe;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Slot;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records as an operator sees them, which is never with an answer, a result or an argument. */
final class Descriptions {
    /** The states in which an operation is listed. */
    static final List<String> LISTED = Stream.of(RecordState.values())
            .filter(state -> state.isListed)
            .map(RecordState::code)
            .toList();

    private Descriptions() {}

    /** An operation with its steps, or as much of it as is kept and can be read. */
    static Map<String, Object> of(Found found) {
        OperationRecord record = found.record();
        Submission submission = record.submission();
        RecordState state = found.state();
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("record", found.id().opaque()));
        shown.put("state", state.code());
        shown.put("expiresAt", time(System.currentTimeMillis() + record.expiresAt() - found.now()));
        boolean named = !submission.type().isEmpty();
        if (state.isListed) {
            shown.put("needsPerson", Settling.needsPerson(record));
            shown.put("actions", named ? Resolution.fitting(record, found.now()) : List.of());
        }
        if (!named) {
            return shown;
        }
        shown.put("id", EntryId.of(record.owner(), found.id(), null).text());
        shown.put("type", submission.type());
        boolean isOldStep = found.id().isStep() && record.phase() != OperationRecord.Phase.LATE;
        shown.put("key", isOldStep ? submission.operationKey() : submission.key());
        if (isOldStep) {
            shown.put("step", requireNonNull(submission.stepName()));
        }
        shown.put("caller", submission.caller());
        shown.put("startedAt", time(record.startedAt()));
        if (record.phase() != OperationRecord.Phase.UNREADABLE) {
            describeTries(shown, found);
        }
        return shown;
    }

    private static void describeTries(Map<String, Object> shown, Found found) {
        OperationRecord record = found.record();
        shown.put("attempt", record.tries());
        shown.put("derivedKey", record.attempt().derivedKey());
        if (!record.failure().isEmpty()) {
            shown.put("failure", record.failure());
        }
        String cause = cause(record);
        if (cause != null) {
            shown.put("cause", cause);
        }
        Forwarded forwarded = record.forwarded();
        if (forwarded != null) {
            shown.put("method", forwarded.method());
            shown.put("path", forwarded.path());
            if (!forwarded.backend().isEmpty()) {
                shown.put("backend", forwarded.backend());
            }
        }
        OperationRecord.Plan plan = record.plan();
        if (plan != null) {
            shown.put("finishBy", time(record.epochOf(plan.deadline())));
        }
        long pause = Schedule.pause(record);
        if (pause != Slot.Row.NEVER && found.state().isListed) {
            shown.put("nextTryAt", time(System.currentTimeMillis() + record.leaseEnd() + pause - found.now()));
        }
        if (record.hasSteps() || record.round() > 1) {
            shown.put("round", record.round());
            shown.put(
                    "steps",
                    record.steps().stream().map(entry -> step(found, entry)).toList());
        }
    }

    /** Why it waits, or is being undone. */
    private static @Nullable String cause(OperationRecord record) {
        if (record.is(OperationRecord.Mark.OFF_PATH)) {
            return "off_path";
        }
        if (record.is(OperationRecord.Mark.PENDING) && record.isUnderWay()) {
            return "pending";
        }
        return record.reason() == null ? null : record.reason().name().toLowerCase(Locale.ROOT);
    }

    /** A step as an entry of its own. The operation is as {@link #of(Found)} gave it. */
    static Map<String, Object> of(Found found, Map<String, Object> operation, StepEntry entry) {
        Map<String, Object> shown = new LinkedHashMap<>(operation);
        shown.putAll(step(found, entry));
        shown.put("record", found.record().submission().step(entry.name()).id().opaque());
        return shown;
    }

    private static Map<String, Object> step(Found found, StepEntry entry) {
        OperationRecord record = found.record();
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("id", EntryId.of(record.owner(), found.id(), entry.name()).text());
        shown.put("step", entry.name());
        shown.put("state", state(record, entry, found.now()));
        shown.put("derivedKey", record.derivedKey(entry.name()));
        if (record.phase() == OperationRecord.Phase.UNDOING && entry.state() != StepEntry.State.FAILED) {
            shown.put("undoKey", record.derivedKeyOfUndo(entry.name()));
        }
        shown.put("hasResult", entry.is(StepEntry.Mark.HAS_RESULT) && !entry.isUndoInDoubt());
        shown.put("actions", Resolution.fitting(found, entry));
        shown.put("attempt", entry.calls());
        shown.put("startedAt", time(record.epochOf(entry.beganAt())));
        return shown;
    }

    private static String state(OperationRecord record, StepEntry entry, long now) {
        if (entry.isUndoInDoubt()) {
            return "undo_in_doubt";
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            return entry.isUnsettled() ? "needs_result" : entry.state().name().toLowerCase(Locale.ROOT);
        }
        return (entry.endedAt() != StepEntry.UNDER_WAY
                        ? RecordState.IN_DOUBT
                        : record.isRunning(now) ? RecordState.RUNNING : RecordState.LAPSED)
                .code();
    }

    private static String time(long epochMillis) {
        return Instant.ofEpochMilli(epochMillis).toString();
    }
}
