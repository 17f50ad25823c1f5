package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.Edit;
import dev.onceguard.record.EntryLog;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Payload;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** Takes the result of a call whose try has lost its record. If the record cannot take it, it is listed by itself. */
@CommonsLog
@RequiredArgsConstructor
public final class LateResults {
    private final Records records;
    private final Backlog backlog;
    private final GuardEvents events;
    private final Duration life;

    /** The record is the one that the try last knew. The stage never fails, and a write that does is sent again. */
    CompletableFuture<?> give(OperationRecord known, StepEntry result) {
        RecordId id = known.submission().id();
        return backlog.send(id, () -> records.change(Edit.of(id), found -> StepMoves.supplied(found.record(), result))
                .thenCompose(outcome -> {
                    Found after = outcome.after();
                    if (after == null) {
                        return list(known, result);
                    }
                    if (after.state() == RecordState.DIVERGED
                            && outcome.before().state() != RecordState.DIVERGED) {
                        report(known, "diverged", id);
                    }
                    return completedFuture(true);
                }));
    }

    private CompletableFuture<Boolean> list(OperationRecord known, StepEntry result) {
        Submission first = known.submission();
        RecordId id = new RecordId(Digest.of(
                        "late",
                        first.id().name(),
                        result.name(),
                        result.caller().toString())
                .text());
        OperationRecord late = OperationRecord.vacant(id)
                .submission(first)
                .startedAt(known.startedAt())
                .began(known.began())
                .phase(OperationRecord.Phase.LATE)
                .marks(known.isToFinish() ? Set.of(OperationRecord.Mark.IN_STEPS) : Set.of())
                .owner(UUID.randomUUID())
                .round(known.round())
                .tries(known.tries())
                .expiresAt(life.toMillis())
                // The result itself must not outlive the operation, and erasing that would miss it here.
                .entries(EntryLog.EMPTY.with(result.withResult(Payload.NONE)))
                .build();
        return records.change(
                        Edit.of(Found.vacant(id, Slot.EMPTY)),
                        found -> found.slot() instanceof Slot.Empty ? late : null)
                .thenApply(outcome -> {
                    report(known, "late", id);
                    return true;
                });
    }

    private void report(OperationRecord known, String outcome, RecordId listedAs) {
        String type = known.submission().type();
        events.countOperation(type, outcome);
        log.error("A step of " + type
                + " returned after its operation had gone on without it, and may have had its effect twice. It is listed as "
                + listedAs.opaque());
    }
}
