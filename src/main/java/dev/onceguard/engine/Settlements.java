package dev.onceguard.engine;

import static java.util.Objects.requireNonNull;

import dev.onceguard.DoubtResolver;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.History;
import dev.onceguard.record.Notices;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.Settling;
import dev.onceguard.record.Stories;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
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

    /** Who acts, in the log's words and by the name that a story shows. That is empty for one who has not logged in. */
    public record Actor(String words, String name) {}

    /** The step is empty for the work as a whole. */
    public record Act(Actor who, String what, String step) {}

    private final TimedStore store;
    private final Records records;
    private final Stories stories;
    /** Lazy, since a resolver may well depend on the guard. */
    private final Supplier<List<DoubtResolver>> resolvers;

    /** Without an answer that is large. */
    public Found find(RecordId id) {
        return Stages.await(records.read(id, 0));
    }

    /** Looks at about so many rows, and gives the wanted ones among the records that are running or not settled. */
    public Store.Scan<Found> scan(String cursor, int count, Predicate<Found> wanted) {
        Store.Scan<Store.Named> step = store.await(target -> target.scan(cursor, count));
        return new Store.Scan<>(
                step.found().stream()
                        .filter(named -> !named.id().isPage())
                        .map(named -> Stages.await(records.open(named.id(), named.slot(), 0)))
                        .filter(found ->
                                (found.state().isListed || found.state() == RecordState.RUNNING) && wanted.test(found))
                        .toList(),
                step.next(),
                step.partial());
    }

    /**
     * It writes nothing if the record is running, is settled, or fails the test. The act is logged before it is sent too, since it may
     * land though no reply comes.
     */
    public Records.Outcome settle(Found seen, Predicate<Found> asSeen, Move move, Act act) {
        String words = "the record " + seen.id().opaque() + " of "
                + seen.record().submission().type()
                + (act.step().isEmpty()
                        ? ""
                        : ", at its step " + act.step().replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + ",")
                + " as " + act.what();
        log.info(act.who().words() + " asks to resolve " + words);
        Records.Outcome outcome = Stages.await(records.change(Edit.of(seen.id()), found -> {
            if (!found.state().isListed || !asSeen.test(found)) {
                return null;
            }
            long now = found.now();
            OperationRecord acted = History.acted(found.record(), act.who().name(), act.what(), act.step(), now);
            return Notices.ifEnded(found.record(), move.apply(acted, now), Reason.OPERATOR, now);
        }));
        log.info(act.who().words() + (outcome.after() == null ? " came too late to resolve " : " resolved ") + words);
        return outcome;
    }

    /** Returns false if there is no record and no story. If the move throws, nothing is erased. */
    public boolean erase(RecordId id, Move move, Actor who) {
        log.info(who.words() + " asks to erase what the record " + id.opaque() + " has stored");
        boolean erased = Stages.await(records.change(
                                Edit.of(id).withRoom(Store.WHOLE),
                                found -> found.state() == RecordState.FREE
                                        ? null
                                        : move.apply(found.record(), found.now())))
                        .after()
                != null;
        erased |= stories.erase(id);
        if (erased) {
            log.info(who.words() + " erased what the record " + id.opaque() + " had stored");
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
                    doubted,
                    found -> found.record().owner().equals(record.owner())
                            && found.state().isInDoubt(),
                    move,
                    new Act(
                            new Actor("A DoubtResolver", "DoubtResolver"),
                            resolution.name().toLowerCase(Locale.ROOT),
                            ""));
            return true;
        } catch (RuntimeException e) {
            log.warn("A run stays in doubt, because settling it threw "
                    + e.getClass().getName());
            return false;
        }
    }
}
