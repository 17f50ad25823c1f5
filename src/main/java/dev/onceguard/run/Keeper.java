package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Records;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TransactionalStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * One try's hold on its record. A change that an effect depends on is confirmed at once. Any other is noted, and travels with
 * the next write, or by itself if none comes soon. Writes go one at a time, and each carries all that is not yet confirmed.
 */
@CommonsLog
public final class Keeper {
    /** Long enough for the next step of ordinary code to begin. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(25, MILLISECONDS, Runnable::run);

    private static final int TRIES_WITH_ANSWER = 3;

    /** What keepers share. */
    public record Services(
            Records records,
            Backlog backlog,
            Leases leases,
            LateResults late,
            GuardEvents events,
            BufferBudget budget) {}

    /** What a try leaves of its record, given the answer that can be kept. */
    public interface Ending {
        OperationRecord apply(OperationRecord record, Answer answer);
    }

    /** The result is that of the try's own call, which must not be lost even if the record is. */
    private record Noted(
            UnaryOperator<OperationRecord> change, @Nullable StepEntry result) {}

    private final Services services;
    private final Claim claim;
    private final UnaryOperator<OperationRecord> planning;
    private final Edit edit;
    /** The same for each sending of its end, so that a later one knows the write of an earlier one. */
    private final long endVersion = ThreadLocalRandom.current().nextLong();

    // All of these are guarded by this object's lock, which is never held while the store is asked.
    private final List<Noted> pending = new ArrayList<>();
    private Found stored;
    private OperationRecord view;
    private CompletableFuture<?> lastWrite = completedFuture(true);
    /** When the last write that the store has confirmed was sent. */
    private long confirmedAt = System.nanoTime();

    private boolean touched;
    private boolean timerSet;
    private boolean ending;
    private boolean lost;
    /** The record passed to another while its lease was alive. So the store has lost it, and the other knows none of its steps. */
    private boolean displaced;

    /** The planning follows each change, and gives a record that has steps its plan. */
    public Keeper(Services services, Claim claim, Found granted, UnaryOperator<OperationRecord> planning) {
        this.services = services;
        this.claim = claim;
        this.planning = planning;
        this.edit = Edit.of(granted);
        this.stored = granted;
        this.view = applied(List.of(), granted.record());
        this.touched = view.hasSteps() || view.phase() == OperationRecord.Phase.UNDOING;
    }

    public Claim claim() {
        return claim;
    }

    /** The record as it will be once all that is noted has been written. */
    public synchronized OperationRecord view() {
        return view;
    }

    public synchronized long now() {
        return stored.now();
    }

    public synchronized boolean isLost() {
        return lost;
    }

    /** Whether the store may know of a step. From then on, nobody may be told that nothing has started. */
    public synchronized boolean isTouched() {
        return touched;
    }

    /** Renews the lease until the stage is complete, however it completes. */
    public void keepAlive(CompletableFuture<?> until, BufferBudget.Account account) {
        services.leases().hold(this, until, account);
    }

    /** It keeps the version, so that it comes in the way of no write of this try's. */
    CompletableFuture<?> renew() {
        long sentAt = System.nanoTime();
        return services.records()
                .change(
                        Edit.of(stored()).withVersion(held -> ((Slot.Row) held).version()),
                        found -> Ownership.asOwner(found.record(), claim, found.now(), UnaryOperator.identity()))
                .thenAccept(outcome -> heard(outcome, sentAt));
    }

    private synchronized void heard(Records.Outcome outcome, long sentAt) {
        if (outcome.after() != null) {
            confirmedAt = sentAt;
        } else if (!ending && !mayHaveLapsed()) {
            displaced = true;
        }
    }

    /** Each write renews the lease too. A renewal beside busy steps would only lose to them, and read the whole record each time. */
    synchronized long confirmedAt() {
        return confirmedAt;
    }

    private synchronized Found stored() {
        return stored;
    }

    /** Makes calls that block, and turns the store's failure into the refusal that is true by now. */
    public <T extends @Nullable Object> T ask(Supplier<T> calls) {
        try {
            return calls.get();
        } catch (StoreException e) {
            throw new IdempotencyException(isTouched() ? RefusalCode.IN_PROGRESS : RefusalCode.STORE_UNAVAILABLE);
        }
    }

    public Answer load(Payload payload) {
        return ask(() -> Stages.await(services.records().load(payload)));
    }

    /** Waits until the store has the change, and returns the record. It throws the refusal if the try must not go on. */
    public OperationRecord confirm(UnaryOperator<OperationRecord> change) {
        boolean first = add(new Noted(change, null));
        return ask(() -> Stages.await(flush().whenComplete((written, failure) -> {
                    if (first
                            && failure != null
                            && !StoreException.from(failure, true).sent()) {
                        untouch();
                    }
                })))
                .orElseThrow(() -> new IdempotencyException(RefusalCode.IN_PROGRESS));
    }

    /** Returns whether the record was untouched so far. */
    private synchronized boolean add(Noted noted) {
        boolean first = !touched;
        pending.add(noted);
        view = applied(List.of(noted), view);
        touched = true;
        return first;
    }

    private synchronized void untouch() {
        pending.clear();
        view = stored.record();
        touched = false;
    }

    /** The stage never fails. It is complete at once, unless the lease may have lapsed since the last write. */
    public CompletableFuture<?> note(UnaryOperator<OperationRecord> change, @Nullable StepEntry result) {
        add(new Noted(change, result));
        if (mayHaveLapsed()) {
            return services.backlog().send(claim.id(), this::flush);
        }
        if (setTimer(true)) {
            SOON.execute(this::flushLate);
        }
        return completedFuture(true);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The backlog takes over a write that fails.
    private void flushLate() {
        setTimer(false);
        services.backlog().send(claim.id(), this::flush);
    }

    private synchronized boolean setTimer(boolean set) {
        boolean changed = timerSet != set;
        timerSet = set;
        return changed;
    }

    private synchronized boolean mayHaveLapsed() {
        return lost || System.nanoTime() - confirmedAt > claim.lease().toNanos() / 2;
    }

    /**
     * Lets go of the record, and tells the action how it was left, or nothing if it had passed to another. The stage completes after
     * the first try and never fails, and a write that the store has not confirmed is sent again.
     */
    public CompletableFuture<?> end(Answer answer, Ending how, Consumer<Optional<OperationRecord>> action) {
        Function<Answer, CompletableFuture<?>> write =
                kept -> inTurn(() -> write(record -> how.apply(record, kept))).thenAccept(action);
        return Backlog.ifUnconfirmed(write.apply(answer), () -> owe(answer, write));
    }

    /** An answer that waits for the store outlives its request, so it needs room of its own in the budget. */
    private void owe(Answer answer, Function<Answer, CompletableFuture<?>> write) {
        BufferBudget.Account account = services.budget().open();
        int size = answer.bytes().length;
        services.backlog()
                .keep(
                        claim.id(),
                        size > 0 && account.tryHold(size)
                                ? () -> endAgain(answer, write, TRIES_WITH_ANSWER)
                                : () -> endWithoutAnswer(size, write),
                        account::close);
    }

    /**
     * A store may reject an answer for good, and say so only by closing the connection. So each try follows a small write to
     * the same record. If those succeed and the tries fail, the trouble is the answer, and the run is done without it.
     */
    private CompletableFuture<Boolean> endAgain(
            Answer answer, Function<Answer, CompletableFuture<?>> write, int triesLeft) {
        return renew().thenCompose(storeWorks -> triesLeft == 0
                ? endWithoutAnswer(answer.bytes().length, write)
                : write.apply(answer)
                        .thenApply(written -> true)
                        .exceptionallyCompose(failure -> endAgain(answer, write, triesLeft - 1)));
    }

    /** If an earlier try did arrive, its answer stands. */
    private CompletableFuture<Boolean> endWithoutAnswer(int size, Function<Answer, CompletableFuture<?>> write) {
        return write.apply(Answer.NONE).thenApply(written -> {
            if (size > 0) {
                log.warn("The store did not take an answer of "
                        + claim.submission().type() + " with " + size + " bytes, so repeats may get duplicate");
            }
            return true;
        });
    }

    /** Sends a change to a record that it has let go of, until the store has it. */
    public void amend(Records.Rule rule) {
        services.backlog().sendLater(claim.id(), () -> services.records()
                .change(Edit.of(claim.id()).withRoom(Store.WHOLE), rule));
    }

    /** Returns what to run if the transaction commits, or null if it finds the record changed and must roll back. */
    public @Nullable Runnable writeInTransaction(TransactionalStore database, UnaryOperator<OperationRecord> change) {
        long sentAt = System.nanoTime();
        Found seen;
        OperationRecord next;
        synchronized (this) {
            seen = stored;
            next = Ownership.asOwner(view, claim, seen.now(), change);
        }
        Found written = next == null
                ? null
                : services.records()
                        .writeInTransaction(database, edit.withPresumed(seen), next)
                        .orElse(null);
        return written == null ? null : () -> adopt(written, List.of(), sentAt);
    }

    /** Whether the store still holds what this try last wrote, seen from outside any transaction; false if it cannot tell in time. */
    public boolean isUnchanged() {
        Slot last = stored().slot();
        return services.records()
                .read(claim.id(), 0)
                .handle((found, failure) -> failure == null && found.slot().isStill(last))
                .join();
    }

    private CompletableFuture<Optional<OperationRecord>> flush() {
        return inTurn(() -> write(null));
    }

    private <T> CompletableFuture<T> inTurn(Supplier<CompletableFuture<T>> write) {
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        CompletableFuture<T> result = turn.thenCompose(go -> write.get());
        CompletableFuture<?> earlier;
        synchronized (this) {
            earlier = lastWrite;
            lastWrite = result;
        }
        return earlier.handle((done, failed) -> turn.complete(true)).thenCompose(started -> result);
    }

    private CompletableFuture<Optional<OperationRecord>> write(@Nullable UnaryOperator<OperationRecord> end) {
        List<Noted> batch;
        Edit next;
        boolean repeated;
        synchronized (this) {
            repeated = ending;
            // Its end carries all that is noted, however often that is sent.
            ending |= end != null;
            if (end == null && (ending || pending.isEmpty())) {
                return completedFuture(lost || ending ? Optional.empty() : Optional.of(view));
            }
            batch = List.copyOf(pending);
            next = edit.withPresumed(stored);
        }
        long sentAt = System.nanoTime();
        Runnable stopTimer = services.events().startTimer(end == null ? "journal" : "complete");
        return services.records()
                .change(end == null ? next : next.withVersion(held -> endVersion), found -> next(found, batch, end))
                .whenComplete((outcome, failure) -> stopTimer.run())
                .thenCompose(outcome -> {
                    Found written = outcome.after();
                    if (written == null) {
                        return handOver(batch, repeated, end != null).thenApply(handed -> Optional.empty());
                    }
                    adopt(written, batch, sentAt);
                    return completedFuture(Optional.of(written.record()));
                });
    }

    private @Nullable OperationRecord next(
            Found found, List<Noted> batch, @Nullable UnaryOperator<OperationRecord> end) {
        if (end != null
                && found.record().phase() == OperationRecord.Phase.FREE
                && found.record().round() == 1) {
            long now = now();
            OperationRecord ended = Ownership.asOwner(view(), claim, now, end);
            return ended == null ? null : Ownership.restored(found.record(), ended, now - found.now(), found.now());
        }
        return Ownership.asOwner(
                found.record(),
                claim,
                found.now(),
                own -> end == null ? applied(batch, own) : end.apply(applied(batch, own)));
    }

    private OperationRecord applied(List<Noted> changes, OperationRecord record) {
        OperationRecord next = record;
        for (Noted noted : changes) {
            next = noted.change().apply(next);
        }
        return next.isUnderWay() ? planning.apply(next) : next;
    }

    private synchronized void adopt(Found written, List<Noted> batch, long sentAt) {
        pending.subList(0, batch.size()).clear();
        stored = written;
        lost = written.record().hold() != OperationRecord.Hold.RUNNING;
        view = lost ? written.record() : applied(pending, written.record());
        confirmedAt = sentAt;
    }

    /** An end that is repeated may have met what followed its own earlier write. */
    private CompletableFuture<?> handOver(List<Noted> batch, boolean repeated, boolean atEnd) {
        OperationRecord last;
        List<StepEntry> unknown;
        synchronized (this) {
            displaced |= !repeated && !mayHaveLapsed();
            unknown = displaced && atEnd ? view.effects() : List.of();
            lost = true;
            pending.subList(0, batch.size()).clear();
            last = view;
        }
        return Stages.all(Stream.concat(batch.stream().map(Noted::result).filter(Objects::nonNull), unknown.stream())
                .distinct()
                .map(result -> services.late().give(last, result).thenApply(given -> true))
                .toList());
    }
}
