package dev.onceguard.record.store;

import static java.util.Objects.requireNonNull;

import dev.onceguard.DoubtResolver;
import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.record.Settling;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Doubts;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import java.time.Instant;
import java.util.Locale;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.util.Assert;

/** Finds and settles journals, for an operator or for the application's resolvers. It blocks. */
@CommonsLog
@RequiredArgsConstructor
public final class Settlements {
    /** One of {@link Settling}'s functions, or one like them. */
    public interface Move {
        Journal apply(Journal journal, long now);
    }

    private final JournalStore journals;
    private final StoreClient store;
    private final Doubts doubts;

    public Found find(RecordId id) {
        return Stages.await(journals.read(id));
    }

    /** Returns false unless the journal is still that try's, and that is not running. The words say who did what, for the log. */
    public boolean settle(RecordId id, UUID owner, Move move, String who, String what) {
        Found written = Stages.await(journals.change(id, null, found -> {
                    Journal journal = found.journal();
                    return journal != null
                                    && journal.owner().equals(owner)
                                    && found.slot().isUnsettled()
                            ? move.apply(journal, found.now())
                            : null;
                }))
                .after();
        if (written != null) {
            logged(written, owner, who, what);
        }
        return written != null;
    }

    /** Ends a journal that cannot be read. Its repeats get {@code duplicate} for as long as it would have lasted. */
    public boolean closeUnread(Found found, UUID owner, String who) {
        JournalFormat.Heading heading = found.heading();
        if (heading == null
                || !(found.slot() instanceof Slot.Versioned slot)
                || !slot.isUnsettled()
                || !slot.owner().equals(owner)) {
            return false;
        }
        Slot done = new Slot.Done(Digest.NONE, heading.submission().spender(), Answer.NONE, slot.life());
        boolean closed = Stages.await(store.call(target -> target.swap(found.id(), slot, done)));
        if (closed) {
            logged(found, owner, who, "close_unsettled");
        }
        return closed;
    }

    /** Returns false if the record has changed meanwhile. It throws an IllegalArgumentException unless it has ended. */
    public boolean erase(Found found, String who) {
        Journal journal = found.journal();
        boolean erased;
        if (found.slot() instanceof Slot.Done done) {
            erased = Stages.await(store.call(target -> target.swap(
                    found.id(), done, new Slot.Done(done.request(), done.spender(), Answer.NONE, done.life()))));
        } else {
            Assert.isTrue(
                    journal != null, "It has not ended, or cannot be read. Settle or close it, and then erase it");
            erased = Stages.await(journals.write(found, Settling.erased(requireNonNull(journal), found.now())))
                    .isPresent();
        }
        if (erased) {
            log.info(who + " erased what the record " + found.id().opaque() + " had stored");
        }
        return erased;
    }

    private static void logged(Found found, UUID owner, String who, String what) {
        log.info(who + " resolved the attempt " + owner + " of "
                + requireNonNull(found.heading()).submission().type() + " as " + what);
    }

    /** Returns true if the journal may have changed, so that another claim is worth making. */
    public boolean askResolvers(RecordId id) {
        return doubts.withResolvers(ask -> {
            Found found = find(id);
            Journal journal = found.journal();
            if (journal == null || !Settling.isInDoubt(journal, found.now())) {
                return false;
            }
            Submission first = journal.submission();
            DoubtResolver.Resolution resolution = ask.resolve(new DoubtResolver.Doubt(
                    first.type(),
                    first.key(),
                    first.caller(),
                    journal.attempt(),
                    Instant.ofEpochMilli(journal.startedAt())));
            // That one effect stands does not make done what is to finish by itself.
            if (resolution == DoubtResolver.Resolution.UNKNOWN
                    || (resolution == DoubtResolver.Resolution.DONE && journal.plan() != null)) {
                return false;
            }
            Move move = resolution == DoubtResolver.Resolution.RERUN ? Settling::rerun : Settling::done;
            // Another retry may have been quicker.
            settle(
                    id,
                    journal.owner(),
                    (same, now) -> Settling.isInDoubt(same, now) ? move.apply(same, now) : same,
                    "A DoubtResolver",
                    resolution.name().toLowerCase(Locale.ROOT));
            return true;
        });
    }
}
