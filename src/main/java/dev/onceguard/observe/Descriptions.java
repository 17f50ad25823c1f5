package dev.onceguard.observe;

import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Found;
import dev.onceguard.record.History;
import dev.onceguard.record.Need;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Story;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Slot;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** Records as an operator sees them, which is never with an answer, a result or an argument. */
final class Descriptions {
    /** The states in which an operation is listed. */
    static final List<String> LISTED = Stream.of(RecordState.values())
            .filter(state -> state.isListed || state == RecordState.RUNNING)
            .map(RecordState::code)
            .toList();

    static final List<String> OF_OPEN_STEPS = List.of("in_doubt", "lapsed", "needs_result", "undo_in_doubt");

    /** Those that any entry can have. */
    static final List<String> STATES = Stream.of(LISTED, OF_OPEN_STEPS, List.of("undone", "cancelled", "freed"))
            .flatMap(List::stream)
            .distinct()
            .toList();

    private Descriptions() {}

    /** An operation with its steps, or as much of it as is kept and can be read. */
    static Map<String, Object> of(Found found) {
        OperationRecord record = found.record();
        RecordState state = found.state();
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("record", found.id().opaque()));
        shown.put("state", state.code());
        shown.put("expiresAt", time(System.currentTimeMillis() + record.expiresAt() - found.now()));
        boolean named = !record.submission().type().isEmpty();
        if (state.isListed || state == RecordState.RUNNING) {
            Need need = found.need();
            shown.put("needsPerson", need != Need.NONE);
            if (need != Need.NONE) {
                shown.put("because", word(need));
            }
            describeActions(
                    shown, named && state.isListed ? Resolution.fitting(record, found.now()) : Map.of(), found.now());
        }
        if (!named) {
            return shown;
        }
        EntryId id = EntryId.of(found);
        shown.put("id", id.text());
        describeSubmission(shown, record);
        // One that is undone keeps no more than that, and its round is the next one, whose derived key nobody has seen.
        if (!Set.of(Phase.UNREADABLE, Phase.FREE, Phase.CANCELLED).contains(record.phase())) {
            StepEntry last = CollectionUtils.lastElement(record.effects());
            describeTries(shown, record, entry -> step(found, id, entry, entry.equals(last)));
            describePlan(shown, found);
        }
        return shown;
    }

    private static void describeActions(Map<String, Object> shown, Map<String, OperationRecord> outcomes, long now) {
        shown.put("actions", List.copyOf(outcomes.keySet()));
        shown.put(
                "undoesAfter",
                outcomes.entrySet().stream()
                        .filter(outcome -> Schedule.undoesNext(outcome.getValue(), now))
                        .map(Map.Entry::getKey)
                        .toList());
    }

    static Map<String, Object> of(Story story) {
        OperationRecord last = story.last();
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("record", last.submission().id().opaque()));
        shown.put(
                "state",
                last.phase() == Phase.LATE
                        ? "late"
                        : story.end() == RecordState.FREE
                                ? "freed"
                                : story.end().code());
        describeSubmission(shown, last);
        shown.put("endedAt", time(story.endedAt()));
        describeTries(shown, last, entry -> step(last, entry, Long.MAX_VALUE));
        return shown;
    }

    private static void describeSubmission(Map<String, Object> shown, OperationRecord record) {
        Submission submission = record.submission();
        shown.put("type", submission.type());
        String oldStep = record.phase() == Phase.LATE ? null : submission.stepName();
        shown.put("key", oldStep == null ? submission.key() : submission.operationKey());
        if (oldStep != null) {
            shown.put("step", oldStep);
        }
        shown.put("caller", submission.caller());
        shown.put("startedAt", time(record.startedAt()));
    }

    private static void describeTries(
            Map<String, Object> shown, OperationRecord record, Function<StepEntry, Map<String, Object>> step) {
        shown.put("attempt", record.tries());
        shown.put("derivedKey", record.attempt().derivedKey());
        // What has left a step in doubt matters more than a later failure that had no effect.
        Optional<String> doubted = record.effects().stream()
                .filter(entry -> entry.state() == StepEntry.State.BEGUN)
                .map(StepEntry::name)
                .findFirst();
        List<History.Event> failures = record.history().failures();
        Optional<History.Event> failure = doubted.isPresent()
                ? failures.stream()
                        .filter(event -> event.step().equals(doubted.get()))
                        .findFirst()
                : Optional.ofNullable(CollectionUtils.lastElement(failures));
        doubted.or(() -> failure.map(History.Event::step))
                .filter(name -> !name.isEmpty())
                .ifPresent(name -> shown.put("failedStep", name));
        failure.ifPresent(event -> shown.put("rootCause", event.what()));
        if (!record.history().events().isEmpty()) {
            shown.put("history", of(record.history()));
        }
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
        if (record.hasSteps() || record.round() > 1) {
            shown.put("round", record.round());
            shown.put("steps", record.steps().stream().map(step).toList());
        }
    }

    private static void describePlan(Map<String, Object> shown, Found found) {
        OperationRecord record = found.record();

        OperationRecord.Plan plan = record.plan();
        if (plan != null) {
            shown.put("finishBy", time(record.epochOf(plan.deadline())));
        }
        long pause = Schedule.pause(record);
        if (pause != Slot.Row.NEVER && found.state().isListed) {
            shown.put("nextTryAt", time(System.currentTimeMillis() + record.leaseEnd() + pause - found.now()));
        }
    }

    static List<Map<String, Object>> of(History history) {
        return history.events().stream().map(Descriptions::event).toList();
    }

    private static Map<String, Object> event(History.Event event) {
        Map<String, Object> shown = new LinkedHashMap<>(Map.of("at", time(event.at())));
        shown.put("event", word(event.kind()));
        shown.put("what", event.what());
        shown.put("times", event.times());
        if (!event.step().isEmpty()) {
            shown.put("step", event.step());
        }
        if (!event.who().isEmpty()) {
            shown.put("by", event.who());
        }
        return shown;
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** Why it waits, or is being undone. */
    private static @Nullable String cause(OperationRecord record) {
        if (record.is(OperationRecord.Mark.OFF_PATH)) {
            return "off_path";
        }
        if (record.is(OperationRecord.Mark.PENDING) && record.isUnderWay()) {
            return "pending";
        }
        return record.reason() == null ? null : word(record.reason());
    }

    /** A step as an entry of its own. The operation is as {@link #of(Found)} gave it. */
    static Map<String, Object> of(Found found, Map<String, Object> operation, StepEntry entry) {
        Map<String, Object> shown = new LinkedHashMap<>(operation);
        shown.putAll(step(
                found,
                EntryId.of(found),
                entry,
                entry.equals(CollectionUtils.lastElement(found.record().effects()))));
        shown.put("record", found.record().submission().step(entry.name()).id().opaque());
        return shown;
    }

    private static Map<String, Object> step(Found found, EntryId operation, StepEntry entry, boolean isLastEffect) {
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("id", operation.at(entry).text()));
        shown.putAll(step(found.record(), entry, found.now()));
        shown.put("hasResult", entry.is(StepEntry.Mark.HAS_RESULT) && !entry.isUndoInDoubt());
        describeActions(shown, Resolution.fitting(found, entry, isLastEffect), found.now());
        return shown;
    }

    private static Map<String, Object> step(OperationRecord record, StepEntry entry, long now) {
        Map<String, Object> shown = new LinkedHashMap<>(Map.of("step", entry.name()));
        shown.put("state", state(record, entry, now));
        shown.put("derivedKey", record.derivedKey(entry.name()));
        if (record.phase() == Phase.UNDOING && entry.state() != StepEntry.State.FAILED) {
            shown.put("undoKey", record.derivedKeyOfUndo(entry.name()));
        }

        shown.put("attempt", entry.calls());
        shown.put("startedAt", time(record.epochOf(entry.beganAt())));
        return shown;
    }

    private static String state(OperationRecord record, StepEntry entry, long now) {
        if (entry.isUndoInDoubt()) {
            return "undo_in_doubt";
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            return entry.isUnsettled() ? "needs_result" : word(entry.state());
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
