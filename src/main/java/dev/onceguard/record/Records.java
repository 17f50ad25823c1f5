package dev.onceguard.record;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import dev.onceguard.store.TransactionalStore;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The one loop, on any store: it reads a record, applies a rule and swaps. A swap that loses gives what it found, and the rule is asked again. */
@CommonsLog
public final class Records {
    // A swap loses only to another that has won, so even a busy record settles in a few.
    private static final int MOST_TRIES = 20;

    /** Returns what to write, or null for nothing. It may be asked more than once, and may then meet its own write. */
    public interface Rule {
        @Nullable
        OperationRecord apply(Found found);
    }

    /** What the rule was last asked about, and what it has written; null if nothing. */
    public record Outcome(Found before, @Nullable Found after) {
        public Found latest() {
            return requireNonNullElse(after, before);
        }
    }

    /** {@link Store#swap}, by itself or as part of a transaction. */
    interface Swapper {
        CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room);
    }

    private final TimedStore store;
    private final RecordFormat format;
    private final EarlierFormats earlier;
    private final Pages pages;
    private final Swapper alone;
    private final Stories stories;

    /** No try renews its lease for longer than the run time. */
    public Records(
            TimedStore store,
            Backlog backlog,
            Keyring keys,
            EarlierFormats earlier,
            Stories stories,
            Duration runTime) {
        Envelopes envelopes = new Envelopes(keys);
        this.store = store;
        this.format = new RecordFormat(envelopes);
        this.earlier = earlier;
        this.stories = stories;
        this.alone = (id, seen, next, room) -> store.serve(target -> target.swap(id, seen, next, room));
        this.pages = new Pages(store, alone, backlog, envelopes, earlier, runTime.toMillis());
    }

    /** With its answer, if that has no more bytes than the room. */
    public CompletableFuture<Found> read(RecordId id, int room) {
        return store.serve(target -> target.read(id, room)).thenCompose(slot -> open(id, slot, room));
    }

    /** The record that a slot stands for, with all of its entries. */
    public CompletableFuture<Found> open(RecordId id, Slot slot, int room) {
        Found head = head(id, slot);
        if (head.record().entries().pages().isEmpty()) {
            return completedFuture(head);
        }
        return pages.entries(head.record().entries())
                .thenCompose(entries -> entries.isPresent()
                        ? completedFuture(head.withRecord(head.record().withEntries(entries.get())))
                        : unlessChanged(head.withRecord(Settling.unreadable(head.record())), room));
    }

    private Found head(RecordId id, Slot slot) {
        if (slot instanceof Slot.Empty || slot instanceof Slot.Token) {
            return Found.vacant(id, slot);
        }
        if (slot instanceof Slot.Withheld) {
            return Found.of(id, slot, OperationRecord.unopened(id, slot.life()), 0);
        }
        return slot instanceof Slot.Row row && row.format() == Slot.Row.FORMAT
                ? Found.of(id, slot, format.record(id, row), row.age())
                : earlier.record(id, slot);
    }

    /** A page of it is missing, which may have been removed because the record has ended meanwhile. */
    private CompletableFuture<Found> unlessChanged(Found lacking, int room) {
        return store.serve(target -> target.read(lacking.id(), room))
                .thenCompose(slot ->
                        slot.isStill(lacking.slot()) ? completedFuture(lacking) : open(lacking.id(), slot, room));
    }

    /** Gives no bytes if their page is missing or cannot be read. */
    public CompletableFuture<Answer> load(Payload payload) {
        return pages.load(payload);
    }

    /** Brings its results in from their pages, for one who does not own it and may find them removed later. It may have changed by then. */
    public CompletableFuture<Found> withResults(Found found, int room) {
        return pages.results(found.record().entries())
                .thenCompose(entries -> entries.isPresent()
                        ? completedFuture(found.withRecord(found.record().withEntries(entries.get())))
                        : unlessChanged(found, room));
    }

    /** A rule that writes nothing has seen what the store holds, and not just what was presumed. */
    public CompletableFuture<Outcome> change(Edit edit, Rule rule) {
        Found presumed = edit.presumed();
        OperationRecord next = presumed == null ? null : rule.apply(presumed);
        return presumed != null && next != null
                ? swap(edit, rule, presumed, next, MOST_TRIES)
                : read(edit.id(), edit.room()).thenCompose(found -> apply(edit, rule, found, MOST_TRIES));
    }

    private CompletableFuture<Outcome> apply(Edit edit, Rule rule, Found found, int triesLeft) {
        if (triesLeft == 0) {
            return failedFuture(new StoreException("A record kept changing", true));
        }
        OperationRecord next = rule.apply(found);
        return next == null ? tidy(edit, new Outcome(found, null)) : swap(edit, rule, found, next, triesLeft);
    }

    private CompletableFuture<Outcome> swap(Edit edit, Rule rule, Found seen, OperationRecord next, int triesLeft) {
        return write(edit, seen, next, alone).thenCompose(write -> {
            if (write.isApplied()) {
                return landed(edit, write, new Outcome(seen, write.sent()));
            }
            return open(seen.id(), write.held(), edit.room())
                    .thenCompose(found -> write.held().isStill(write.sent().slot())
                            // It was sent twice, and what stands is what the first one wrote.
                            ? landed(
                                    edit,
                                    write,
                                    new Outcome(seen, write.held() instanceof Slot.Row ? found : write.sent()))
                            : apply(edit, rule, found, triesLeft - 1));
        });
    }

    private CompletableFuture<Outcome> landed(Edit edit, Write write, Outcome outcome) {
        Story story = write.story();
        return story == null ? tidy(edit, outcome) : stories.tell(story).thenCompose(told -> tidy(edit, outcome));
    }

    /** As {@link #change}, with one try, as part of this thread's transaction. It gives nothing if that finds something else. */
    public Optional<Found> writeInTransaction(TransactionalStore database, Edit edit, OperationRecord next) {
        Write write = Stages.await(write(
                edit,
                requireNonNull(edit.presumed()),
                next,
                (id, seen, slot, room) -> completedFuture(database.swapInTransaction(id, seen, slot) ? slot : seen)));
        return write.isApplied() ? Optional.of(write.sent()) : Optional.empty();
    }

    /** What was sent, what the store held then, and the story to keep if it has landed. */
    private record Write(Found sent, Slot held, @Nullable Story story) {
        @SuppressWarnings("ReferenceEquality") // A store gives back the very slot that it has written.
        boolean isApplied() {
            return held == sent.slot();
        }
    }

    private CompletableFuture<Write> write(Edit edit, Found seen, OperationRecord wanted, Swapper swapper) {
        long now = seen.now();
        Story story = Story.of(seen.record(), wanted, now);
        OperationRecord next = Ownership.tidied(Notices.ifPersonIsNeeded(wanted.withLast(null), now), now);
        return pages.placed(next, now, edit.pages(), swapper)
                .thenCompose(placed -> {
                    Slot slot = format.slot(seen.id(), placed, edit.version().applyAsLong(seen.slot()), seen.now());
                    return swapper.swap(seen.id(), seen.slot(), slot, edit.room())
                            .thenApply(held -> new Write(new Found(seen.id(), slot, placed, seen.born()), held, story));
                })
                .exceptionallyCompose(failure -> {
                    if (!(Stages.cause(failure) instanceof StoreException refusal
                            && refusal.isTooLarge()
                            && next.answer().isPresent())) {
                        return failedFuture(failure);
                    }
                    log.warn("An answer of " + next.submission().type() + " is not stored, so no repeat can get it. "
                            + refusal.getMessage());
                    return write(edit, seen, wanted.withAnswer(Payload.NONE), swapper);
                });
    }

    /** Removes the pages that nothing refers to any more. A try that goes on does so at its end. */
    private CompletableFuture<Outcome> tidy(Edit edit, Outcome outcome) {
        Found after = outcome.after();
        Found latest = outcome.latest();
        if (after != null
                ? after.record().hold() == OperationRecord.Hold.RUNNING
                : edit.pages().isEmpty() || latest.record().phase() == OperationRecord.Phase.UNREADABLE) {
            return completedFuture(outcome);
        }
        return pages.tidy(edit.pages(), outcome.before().record(), latest).thenApply(tidied -> outcome);
    }
}
