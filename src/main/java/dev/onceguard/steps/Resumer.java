package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.store.Found;
import dev.onceguard.record.store.JournalStore;
import dev.onceguard.run.Guard;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.RunRecord;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Makes one try at an operation that is due. It blocks. */
@CommonsLog
@RequiredArgsConstructor
public final class Resumer {
    private final Guard guard;
    private final Journals journals;
    private final JournalStore store;
    private final GuardEvents events;

    /** By the names that plans know them by. */
    private final Function<String, @Nullable Finishable> methods;

    /** Says whether it is one that this instance can never take: it lacks the method, or cannot read the journal. */
    CompletableFuture<Boolean> isForeign(RecordId id) {
        return store.read(id)
                .thenApply(found -> found.isUnreadable()
                        || (found.journal() != null && found.journal().plan() != null && method(found) == null));
    }

    private @Nullable Finishable method(Found found) {
        Journal journal = found.journal();
        Journal.Plan plan = journal == null ? null : journal.plan();
        Finishable method = plan == null ? null : methods.apply(plan.method());
        return method != null
                        && method.policy()
                                .type()
                                .equals(requireNonNull(journal).submission().type())
                ? method
                : null;
    }

    /** It does nothing unless the operation is still due. */
    public void resume(RecordId id) {
        Found seen = Stages.await(store.read(id));
        Finishable method = method(seen);
        if (method == null || !((Slot.Versioned) seen.slot()).isDue()) {
            return;
        }
        Journal before = requireNonNull(seen.journal());
        Claim claim = guard.claim(method.policy(), before.submission());
        Found own = take(seen, claim);
        if (own == null) {
            return;
        }
        Journal after = requireNonNull(own.journal());
        if (!after.isHeldBy(claim.owner())) {
            Reports.of(before, after, true, events);
            return;
        }
        RunRecord record = journals.record(method.policy(), claim, own, true);
        try (Finishable.Call call = method.callFor(before.submission().caller())) {
            guard.perform(method.policy(), claim, record, call, events.trace(method.policy(), before.submission()));
        } catch (Throwable e) {
            // Its record has logged that, and says when the next try is due.
            log.debug("A try in the background ended with " + e.getClass().getName());
        }
    }

    /** Returns null if another was quicker. */
    private @Nullable Found take(Found seen, Claim claim) {
        Journal next = Schedule.resumed(requireNonNull(seen.journal()), claim, seen.now());
        try {
            return next == null ? null : Stages.await(store.write(seen, next)).orElse(null);
        } catch (StoreException e) {
            journals.giveBack(claim);
            throw e;
        }
    }
}
