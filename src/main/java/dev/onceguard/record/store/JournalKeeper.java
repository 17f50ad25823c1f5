package dev.onceguard.record.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.TransactionalStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One try's hold on its journal. A change that an effect depends on is confirmed at once. Any other is noted, and travels with
 * the next write, or by itself if none comes soon. Writes go one at a time, and each carries all that is not yet confirmed.
 */
public final class JournalKeeper {
    /** Long enough for the next step of ordinary code to begin. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(25, MILLISECONDS, Runnable::run);

    /** What keepers share. */
    public record Services(JournalStore journals, StoreClient store, LateResults late, Duration life) {}

    /** The result is that of the try's own call, which must not be lost even if the journal is. */
    private record Noted(
            UnaryOperator<Journal> change, @Nullable StepEntry result) {}

    private final Services services;
    private final Claim claim;

    // All of these are guarded by this object's lock, which is never held while the store is asked.
    private final List<Noted> pending = new ArrayList<>();
    private Found stored;
    private Journal view;
    private CompletableFuture<?> lastWrite = completedFuture(true);
    private long confirmedAt = System.nanoTime();
    private boolean touched;
    private boolean timerSet;
    private boolean completing;
    private boolean lost;

    /** What is stored is the claim's journal, or still its record of format 1. */
    public JournalKeeper(Services services, Claim claim, Found stored) {
        this.services = services;
        this.claim = claim;
        this.stored = stored;
        this.view = requireNonNull(journalIn(stored));
        this.touched = stored.journal() != null;
    }

    /** The journal as it will be once all that is noted has been written. */
    public synchronized Journal view() {
        return view;
    }

    public synchronized long now() {
        return stored.now();
    }

    public synchronized boolean isLost() {
        return lost;
    }

    /** Whether the store may have a journal, and not just the record of format 1. */
    public synchronized boolean isTouched() {
        return touched;
    }

    /** Waits until the store has the change, and returns the journal. It throws the refusal if the try must not go on. */
    public Journal confirm(UnaryOperator<Journal> change) {
        add(new Noted(change, null));
        return StoreClient.await(flush()).orElseThrow(() -> new IdempotencyException(RefusalCode.IN_PROGRESS));
    }

    /** The stage never fails. It is complete at once, unless the lease may have lapsed since the last write. */
    public CompletableFuture<?> note(UnaryOperator<Journal> change, @Nullable StepEntry result) {
        add(new Noted(change, result));
        if (mayHaveLapsed()) {
            return services.store().send(claim.id(), this::flush);
        }
        if (setTimer(true)) {
            SOON.execute(this::flushLate);
        }
        return completedFuture(true);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The backlog takes over a write that fails.
    private void flushLate() {
        setTimer(false);
        services.store().send(claim.id(), this::flush);
    }

    private synchronized boolean setTimer(boolean set) {
        boolean changed = timerSet != set;
        timerSet = set;
        return changed;
    }

    private synchronized boolean mayHaveLapsed() {
        return lost || System.nanoTime() - confirmedAt > claim.lease().toNanos() / 2;
    }

    /** Whether it holds a result that may have come too late. A completion could take another's record for its own, and drop that. */
    public synchronized boolean mayOweLateResult() {
        return mayHaveLapsed() && pending.stream().anyMatch(noted -> noted.result() != null);
    }

    private synchronized void add(Noted noted) {
        pending.add(noted);
        view = noted.change().apply(view);
        touched = true;
    }

    /** Lets go of the journal, and tells the action how it was left, unless it was lost. A write that fails is sent again. */
    public CompletableFuture<?> end(UnaryOperator<Journal> ending, Consumer<Journal> written) {
        return services.store()
                .send(claim.id(), () -> inTurn(() -> write(ending)).thenAccept(left -> left.ifPresent(written)));
    }

    /**
     * Has a record of format 1 replace the journal, which makes what is noted needless. Nothing else is written until the
     * completion has told its argument whether the journal was still this try's.
     */
    public CompletableFuture<?> complete(Function<Consumer<Boolean>, CompletableFuture<?>> completion) {
        return inTurn(() -> {
            setCompleting(true);
            return completion.apply(this::completed);
        });
    }

    private synchronized void setCompleting(boolean now) {
        completing = now;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A hint that stays is dropped once it is due.
    private void completed(boolean applied) {
        if (!applied) {
            setCompleting(false);
            services.store().sendLater(claim.id(), this::flush);
            return;
        }
        Journal last = view();
        services.journals().dropPages(last);
        if (last.plan() != null) {
            services.store().call(store -> store.unschedule(claim));
        }
    }

    /** Returns what to run if the transaction commits, or null if the journal has changed and it must roll back. */
    public @Nullable Runnable writeInTransaction(TransactionalStore database, UnaryOperator<Journal> change) {
        Found seen;
        Journal next;
        synchronized (this) {
            seen = stored;

            next = Ownership.asOwner(view, claim, seen.now(), change);
        }
        Found written = next == null
                ? null
                : services.journals().writeInTransaction(database, seen, next).orElse(null);
        return written == null ? null : () -> adopt(written, List.of());
    }

    private CompletableFuture<Optional<Journal>> flush() {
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

    private CompletableFuture<Optional<Journal>> write(@Nullable UnaryOperator<Journal> ending) {
        List<Noted> batch;
        Found presumed;
        synchronized (this) {
            if (completing || (pending.isEmpty() && ending == null)) {
                return completedFuture(lost || completing ? Optional.empty() : Optional.of(view));
            }
            batch = List.copyOf(pending);
            // Only the store knows what a token was worth when it was spent.
            presumed = stored.journal() == null && claim.id().isToken() ? null : stored;
        }
        return services.journals()
                .change(claim.id(), presumed, found -> next(found, batch, ending))
                .thenCompose(outcome -> {
                    Found written = outcome.after();
                    if (written == null) {
                        return handOver(batch).thenApply(handed -> Optional.empty());
                    }
                    adopt(written, batch);
                    return completedFuture(Optional.ofNullable(written.journal()));
                });
    }

    private @Nullable Journal next(Found found, List<Noted> batch, @Nullable UnaryOperator<Journal> ending) {
        UnaryOperator<Journal> last = requireNonNullElse(ending, UnaryOperator.identity());
        Journal journal = journalIn(found);
        if (ending != null
                && (found.slot() instanceof Slot.Empty || found.slot() instanceof Slot.Token)
                && !view().effects().isEmpty()) {
            // The store has lost it, and what this try knows is better than nothing.
            return Ownership.asOwner(view(), claim, found.now(), ending);
        }
        return journal == null
                ? null
                : Ownership.asOwner(journal, claim, found.now(), own -> last.apply(applied(batch, own)));
    }

    private @Nullable Journal journalIn(Found found) {
        return found.slot() instanceof Slot.Owned run && run.is(RecordState.RUNNING, claim.owner())
                ? Ownership.opened(run, claim, services.life(), found.now())
                : found.journal();
    }

    private static Journal applied(List<Noted> changes, Journal journal) {
        Journal next = journal;
        for (Noted noted : changes) {
            next = noted.change().apply(next);
        }
        return next;
    }

    private synchronized void adopt(Found written, List<Noted> batch) {
        pending.subList(0, batch.size()).clear();
        stored = written;
        view = applied(pending, requireNonNull(written.journal()));
        confirmedAt = System.nanoTime();
        lost = view.hold() != Journal.Hold.RUNNING;
    }

    private CompletableFuture<?> handOver(List<Noted> batch) {
        Journal last;
        synchronized (this) {
            lost = true;
            pending.subList(0, batch.size()).clear();
            last = view;
        }
        return Stages.all(batch.stream()
                .map(Noted::result)
                .filter(Objects::nonNull)
                .map(result -> services.late().give(last, result).thenApply(given -> true))
                .toList());
    }
}
