package dev.onceguard.record.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Schedule;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.Settings;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TransactionalStore;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a journal, applies a change and swaps the result in, on any store. If another was quicker, it starts over. */
public final class JournalStore {
    // A swap loses only to another that has won, so even a busy journal settles in a few.
    private static final int MOST_TRIES = 20;

    /** The second is null if the change had nothing to write. */
    public record Outcome(Found before, @Nullable Found after) {}

    private final StoreClient store;
    private final Sealing sealing;
    private final Envelopes envelopes;
    private final Pages pages;
    private final Swapper alone;

    public JournalStore(StoreClient store, Sealing sealing, Settings settings) {
        this.store = store;
        this.sealing = sealing;
        this.envelopes = new Envelopes(sealing.keys());
        this.pages = new Pages(store, envelopes, settings.runTime().toMillis());
        this.alone = (id, seen, next) -> store.call(target -> target.swap(id, seen, next));
    }

    public CompletableFuture<Found> read(RecordId id) {
        return store.call(target -> target.read(id)).thenCompose(slot -> open(id, slot));
    }

    private CompletableFuture<Found> open(RecordId id, Slot slot) {
        if (!(slot instanceof Slot.Versioned stored)) {
            return completedFuture(Found.presumed(id, slot));
        }
        long born = System.nanoTime() - MILLISECONDS.toNanos(stored.age());
        ByteBuffer body = ByteBuffer.wrap(stored.body().bytes());
        JournalFormat.Heading heading = envelopes.open("heading " + id.opaque(), body, JournalFormat::heading);
        JournalFormat.Head head = heading == null
                ? null
                : envelopes.open("journal " + id.opaque(), body, in -> JournalFormat.journal(in, heading, stored));
        // A store may know a token's record only by its opaque name.
        RecordId name = heading != null && heading.submission().id().opaque().equals(id.name())
                ? heading.submission().id()
                : id;
        Found unreadable = new Found(name, slot, heading, null, born);
        if (head == null) {
            return completedFuture(unreadable);
        }
        return pages.load(head)
                .thenCompose(whole -> whole.isPresent()
                        ? completedFuture(new Found(name, slot, heading, whole.get(), born))
                        // Its pages may have been removed because it has ended meanwhile.
                        : store.call(target -> target.read(id))
                                .thenCompose(
                                        now -> now instanceof Slot.Versioned same && same.version() == stored.version()
                                                ? completedFuture(unreadable)
                                                : open(id, now)));
    }

    public CompletableFuture<Answer> load(Payload payload) {
        return pages.load(payload);
    }

    /**
     * The change returns what to write, or null for nothing. It may be asked more than once, and may then meet its own write.
     *
     * @param presumed what the store is thought to hold, or null to read that first
     */
    public CompletableFuture<Outcome> change(
            RecordId id, @Nullable Found presumed, Function<Found, @Nullable Journal> change) {
        return (presumed == null ? read(id) : completedFuture(presumed))
                .thenCompose(seen -> change(seen, change, MOST_TRIES));
    }

    private CompletableFuture<Outcome> change(Found seen, Function<Found, @Nullable Journal> change, int triesLeft) {
        if (triesLeft == 0) {
            return failedFuture(new StoreException("A journal kept changing", true));
        }
        Journal next = change.apply(seen);
        return next == null
                ? completedFuture(new Outcome(seen, null))
                : write(seen, next, alone)
                        .thenCompose(written -> written.isPresent()
                                ? completedFuture(new Outcome(seen, written.get()))
                                : read(seen.id())
                                        .thenCompose(now -> change(now.orClockOf(seen), change, triesLeft - 1)));
    }

    /** Gives nothing if the store holds something else than what was seen. */
    public CompletableFuture<Optional<Found>> write(Found seen, Journal next) {
        return write(seen, next, alone);
    }

    /** Gives nothing if the transaction finds something else than what was seen. */
    Optional<Found> writeInTransaction(TransactionalStore database, Found seen, Journal next) {

        return Stages.await(
                write(seen, next, (id, old, slot) -> completedFuture(database.swapInTransaction(id, old, slot))));
    }

    private CompletableFuture<Optional<Found>> write(Found seen, Journal next, Swapper swapper) {
        if (next.phase() == Journal.Phase.FREED) {
            Slot.Token token =
                    new Slot.Token(next.refund().value(), Math.max(next.refund().life(), next.retention()));
            return swap(seen, next, seen.id().isToken() ? token : Slot.EMPTY, swapper);
        }
        if (next.phase() == Journal.Phase.DONE && !next.isOpen()) {
            return pages.load(next.answer())
                    .thenCompose(answer ->
                            swap(seen, next, sealing.done(next.submission(), answer, next.retention()), swapper));
        }
        return pages.spill(next, seen.now(), swapper)
                .thenCompose(spilt -> swap(seen, spilt, slot(seen, spilt), swapper));
    }

    private CompletableFuture<Optional<Found>> swap(Found seen, Journal next, Slot slot, Swapper swapper) {
        return swapper.swap(seen.id(), seen.slot(), slot).thenApply(swapped -> {
            Journal before = seen.journal();
            if (swapped && before != null && next.hold() != Journal.Hold.RUNNING) {
                pages.drop(before, slot instanceof Slot.Versioned ? next : null);
            }
            return swapped
                    ? Optional.of(new Found(seen.id(), slot, heading(next), next, seen.born()))
                    : Optional.empty();
        });
    }

    /** For a journal that a record of format 1 has replaced in another way. */
    void dropPages(Journal journal) {
        pages.drop(journal, null);
    }

    private Slot slot(Found seen, Journal journal) {
        String name = seen.id().opaque();
        byte[] heading = Envelopes.plain("heading " + name, JournalFormat.write(heading(journal)));
        byte[] rest = envelopes.seal("journal " + name, JournalFormat.write(journal));
        long now = seen.now();
        return new Slot.Versioned(
                journal.hold() == Journal.Hold.RUNNING
                        ? RecordState.RUNNING
                        : journal.isOpen() ? RecordState.IN_DOUBT : RecordState.DONE,
                journal.owner(),
                ThreadLocalRandom.current().nextLong(),
                now,
                journal.leaseEnd() - now,
                Schedule.pause(journal),
                Math.max(1, journal.expiresAt() - now),
                new Answer(ByteBuffer.allocate(heading.length + rest.length)
                        .put(heading)
                        .put(rest)
                        .array()));
    }

    private static JournalFormat.Heading heading(Journal journal) {
        return new JournalFormat.Heading(journal.submission(), journal.startedAt());
    }
}
