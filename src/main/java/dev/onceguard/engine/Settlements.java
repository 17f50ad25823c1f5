package dev.onceguard.engine;

import static java.util.Objects.requireNonNull;

import dev.onceguard.DoubtResolver;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.Notices;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.Settling;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** Finds and settles records, for an operator or for the application's resolvers. It blocks. */
@CommonsLog
@RequiredArgsConstructor
public final class Settlements {
    /** One of {@link Settling}'s functions, or one like them. */
    public interface Move {
        OperationRecord apply(OperationRecord record, long now);
    }

    private final TimedStore store;
    private final Records records;
    /** Lazy, since a resolver may well depend on the guard. */
    private final Supplier<List<DoubtResolver>> resolvers;

    /** Without an answer that is large. */
    public Found find(RecordId id) {
        return Stages.await(records.read(id, 0));
    }

    /** Looks at about so many rows, and gives the records among them that are not settled. */
    public Store.Scan<Found> scan(String cursor, int count) {
        Store.Scan<Store.Named> step = store.await(target -> target.scan(cursor, count));
        return new Store.Scan<>(
                step.found().stream()
                        .filter(named -> !named.id().isPage())
                        .map(named -> Stages.await(records.open(named.id(), named.slot(), 0)))
                        .filter(found -> found.state().isListed)
                        .toList(),
                step.next(),
                step.partial());
    }

    /** Returns false unless the record is still that try's, and is not settled. The words say who did what, for the log. */
    public boolean settle(RecordId id, UUID owner, Move move, String who, String what) {
        Records.Outcome outcome = Stages.await(records.change(
                Edit.of(id),
                found -> found.record().owner().equals(owner) && found.state().isListed
                        ? Notices.ifEnded(
                                found.record(), move.apply(found.record(), found.now()), Reason.OPERATOR, found.now())
                        : null));
        if (outcome.after() != null) {
            log.info(who + " resolved the attempt " + owner + " of "
                    + outcome.before().record().submission().type() + " as " + what);
        }
        return outcome.after() != null;
    }

    /** Returns false if there is no record. It throws an IllegalArgumentException unless it has ended. */
    public boolean erase(RecordId id, String who) {
        boolean erased = Stages.await(records.change(
                                Edit.of(id).withRoom(Store.WHOLE),
                                found -> found.state() == RecordState.FREE
                                        ? null
                                        : Settling.erased(found.record(), found.now())))
                        .after()
                != null;
        if (erased) {
            log.info(who + " erased what the record " + id.opaque() + " had stored");
        }
        return erased;
    }

    /** Returns true if the record may have changed, so that another claim is worth making. */
    boolean askResolvers(Found doubted) {
        OperationRecord record = doubted.record();
        Submission first = record.submission();
        try {
            DoubtResolver.Resolution resolution = resolvers.get().stream()
                    .map(resolver -> requireNonNull(resolver.resolve(new DoubtResolver.Doubt(
                            first.type(),
                            first.key(),
                            first.caller(),
                            record.attempt(),
                            Instant.ofEpochMilli(record.startedAt())))))
                    .filter(said -> said != DoubtResolver.Resolution.UNKNOWN)
                    .findFirst()
                    .orElse(DoubtResolver.Resolution.UNKNOWN);
            // That one effect stands does not make done what is to finish by itself.
            if (resolution == DoubtResolver.Resolution.UNKNOWN
                    || (resolution == DoubtResolver.Resolution.DONE && record.plan() != null)) {
                return false;
            }
            Move move = resolution == DoubtResolver.Resolution.RERUN
                    ? Settling::rerun
                    : (same, now) -> Settling.done(same, Answer.NONE, now);
            // Another retry may have been quicker.
            settle(
                    doubted.id(),
                    record.owner(),
                    (same, now) -> RecordState.of(same, now).isInDoubt() ? move.apply(same, now) : same,
                    "A DoubtResolver",
                    resolution.name().toLowerCase(Locale.ROOT));
            return true;
        } catch (RuntimeException e) {
            log.warn("A run stays in doubt, because settling it threw "
                    + e.getClass().getName());
            return false;
        }
    }
}
