package dev.onceguard.observe;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Submission;
import dev.onceguard.record.store.Found;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Records and journals as an operator sees them, which is never with an answer, a result or an argument. */
final class Descriptions {
    /** The states in which an operation is listed. */
    static final List<String> LISTED = List.of(
            "in_doubt",
            "lapsed",
            "late",
            "unfinished",
            "undoing",
            "stuck",
            "diverged",
            "kept_failure",
            "done",
            "unreadable");

    private Descriptions() {}

    static Map<String, Object> of(RecordView record) {
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("record", record.id().opaque()));
        RecordView.Attempted run = record.run();
        if (run != null) {
            Submission submission = run.submission();
            shown.put("id", EntryId.of(run.owner(), record.id(), null).text());
            describe(shown, submission, run.startedAt());
            shown.put("attempt", run.number());
            if (!submission.request().equals(Digest.UNKNOWN)) {
                shown.put("derivedKey", submission.derivedKey());
            }
        }
        Forwarded forwarded = record.forwarded();
        if (forwarded != null) {
            shown.put("method", forwarded.method());
            shown.put("path", forwarded.path());
            if (!forwarded.backend().isEmpty()) {
                shown.put("backend", forwarded.backend());
            }
        }
        if (record.isUnsettled()) {
            shown.put("needsPerson", true);
            shown.put("actions", List.of(Resolution.DONE.code(), Resolution.RERUN.code()));
        }
        RecordState state = record.state();
        shown.put(
                "state",
                state == null
                        ? "unreadable"
                        : (state == RecordState.RUNNING && record.lapsed()) ? "lapsed" : name(state));
        return shown;
    }

    private static void describe(Map<String, Object> shown, Submission submission, long startedAt) {
        shown.put("type", submission.type());
        shown.put("key", submission.operationKey());
        String step = submission.stepName();
        if (step != null) {
            shown.put("step", step);
        }
        shown.put("caller", submission.caller());
        shown.put("startedAt", time(startedAt));
    }

    /** An operation with its steps, or as much of it as can be read. */
    static Map<String, Object> of(Found found) {
        Map<String, Object> shown =
                new LinkedHashMap<>(Map.of("record", found.id().opaque()));
        JournalFormat.Heading heading = found.heading();
        if (heading != null && found.slot() instanceof Slot.Versioned slot) {
            shown.put("id", EntryId.of(slot.owner(), found.id(), null).text());
            describe(shown, heading.submission(), heading.startedAt());
        }
        Journal journal = found.journal();
        shown.put("state", journal == null ? "unreadable" : state(journal, found.now()));
        shown.put("expiresAt", time(System.currentTimeMillis() + found.slot().life()));
        if (found.slot().isUnsettled()) {
            shown.put("needsPerson", journal == null || Settling.needsPerson(journal));
            shown.put(
                    "actions",
                    journal != null
                            ? Resolution.fitting(journal, found.now())
                            : heading == null ? List.of() : List.of(Resolution.CLOSE_UNSETTLED.code()));
        }
        if (journal != null) {
            shown.put("attempt", journal.tries());
            shown.put("derivedKey", journal.attempt().derivedKey());
            shown.put("round", journal.round());
            Journal.Plan plan = journal.plan();
            if (plan != null) {
                shown.put("finishBy", time(journal.startedAt() + plan.deadline()));
            }
            if (found.slot() instanceof Slot.Versioned slot && slot.isScheduled() && slot.isUnsettled()) {
                shown.put("nextTryAt", time(System.currentTimeMillis() + slot.dueIn()));
            }
            if (!journal.failure().isEmpty()) {
                shown.put("failure", journal.failure());
            }
            shown.put(
                    "steps",
                    journal.entries().all().stream()
                            .map(entry -> step(found, journal, entry))
                            .toList());
        }
        return shown;
    }

    /** A step as an entry of its own. The operation is as {@link #of(Found)} gave it. */
    static Map<String, Object> of(Found found, Map<String, Object> operation, StepEntry entry) {
        Journal journal = requireNonNull(found.journal());
        Map<String, Object> shown = new LinkedHashMap<>(operation);
        shown.putAll(step(found, journal, entry));
        shown.put("record", journal.submission().step(entry.name()).id().opaque());
        return shown;
    }

    private static Map<String, Object> step(Found found, Journal journal, StepEntry entry) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("id", EntryId.of(journal.owner(), found.id(), entry.name()).text());
        shown.put("step", entry.name());
        shown.put("state", state(journal, entry, found.now()));
        shown.put("derivedKey", journal.derivedKey(entry.name()));
        if (journal.phase() == Journal.Phase.UNDOING && entry.state() != StepEntry.State.FAILED) {
            shown.put("undoKey", journal.derivedKeyOfUndo(entry.name()));
        }
        shown.put("hasResult", entry.is(StepEntry.Mark.HAS_RESULT));
        shown.put("actions", found.slot().isUnsettled() ? Resolution.fitting(journal, entry, found.now()) : List.of());
        shown.put("attempt", entry.calls());
        shown.put("startedAt", time(journal.startedAt() + entry.beganAt()));
        return shown;
    }

    private static String state(Journal journal, long now) {
        if (journal.hold() == Journal.Hold.RUNNING) {
            return journal.isRunning(now) ? "running" : "lapsed";
        }
        if (journal.hold() != Journal.Hold.FREE) {
            return name(journal.hold());
        }
        if (journal.hasSucceeded()) {
            return journal.is(Journal.Mark.DIVERGED)
                    ? "diverged"
                    : journal.is(Journal.Mark.KEPT_FAILURE) ? "kept_failure" : "done";
        }
        return journal.phase() == Journal.Phase.FORWARD ? "unfinished" : name(journal.phase());
    }

    private static String state(Journal journal, StepEntry entry, long now) {
        if (entry.state() != StepEntry.State.BEGUN) {
            return entry.isUnsettled() ? "needs_result" : name(entry.state());
        }
        return entry.endedAt() != StepEntry.UNDER_WAY ? "in_doubt" : journal.isRunning(now) ? "running" : "lapsed";
    }

    static String time(long epochMillis) {
        return Instant.ofEpochMilli(epochMillis).toString();
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
