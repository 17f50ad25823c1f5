package dev.onceguard.record.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.EntryLog;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Payload;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** Takes the result of a call whose try has lost its journal. If the journal cannot take it, it is listed by itself. */
@CommonsLog
@RequiredArgsConstructor
public final class LateResults {
    private final JournalStore journals;
    private final StoreClient store;
    private final GuardEvents events;
    private final Duration life;

    /** The journal is the one that the try last knew. The stage never fails, and a write that does is sent again. */
    CompletableFuture<?> give(Journal known, StepEntry result) {
        RecordId id = known.submission().id();
        return store.send(id, () -> journals.change(
                        id, null, found -> found.journal() == null ? null : StepMoves.supplied(found.journal(), result))
                .thenCompose(outcome -> outcome.after() != null ? completedFuture(true) : list(known, result)));
    }

    private CompletableFuture<Boolean> list(Journal known, StepEntry result) {
        // No step's name has a line feed.
        RecordId id =
                known.submission().step(result.name() + "\n" + result.caller()).id();
        Journal late = known.toBuilder()
                .phase(Journal.Phase.LATE)
                .hold(Journal.Hold.FREE)
                .marks(Set.of())
                .owner(UUID.randomUUID())
                .leaseEnd(0)
                .expiresAt(life.toMillis())
                .pagesUntil(0)
                .entries(EntryLog.EMPTY.with(result))
                .answer(Payload.NONE)
                .plan(null)
                .build();
        return journals.change(
                        id, Found.presumed(id, Slot.EMPTY), found -> found.slot() instanceof Slot.Empty ? late : null)
                .thenApply(outcome -> {
                    events.countOperation(known.submission().type(), "late");
                    log.error("A step of " + known.submission().type()
                            + " returned after its operation had gone on without it, and may have had its effect twice. It is listed as "
                            + id.opaque());
                    return true;
                });
    }
}
