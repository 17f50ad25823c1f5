package dev.onceguard.store;

import dev.onceguard.engine.Settlements;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Records;
import dev.onceguard.record.Settling;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Takes a plain run through the real loop and rules, one write at a time. Each write but a claim reads first, so time may jump. */
public record Attempts(BlockingStore store) {
    /** What a claim came to, with the attempt's number if it was granted, and the answer if the work has ended. */
    public record Met(Bid bid, int number, Answer answer) {
        public static Met granted(int number) {
            return new Met(Bid.GRANTED, number, Answer.NONE);
        }

        public static Met ended(Answer answer) {
            return new Met(Bid.ENDED, 0, answer);
        }

        public static Met refused(Bid bid) {
            return new Met(bid, 0, Answer.NONE);
        }
    }

    public Met claim(Claim claim) {
        Edit edit = Edit.of(Found.vacant(claim.id(), Slot.EMPTY)).withRoom(Store.WHOLE);
        Records.Outcome outcome = change(edit, found -> {
            long now = found.now();
            return Bid.of(found.record(), claim, now) == Bid.GRANTED
                    ? Ownership.claimed(found.record(), claim, now)
                    : null;
        });
        OperationRecord record = outcome.latest().record();
        if (outcome.after() != null) {
            return Met.granted(record.tries());
        }
        Bid bid = Bid.of(record, claim, outcome.latest().now());
        return bid == Bid.ENDED ? Met.ended(record.answer().bytes()) : Met.refused(bid);
    }

    public boolean renew(Claim claim) {
        return asOwner(
                Edit.of(claim.id()).withVersion(held -> ((Slot.Row) held).version()), claim, (record, now) -> record);
    }

    public boolean complete(Claim claim, Answer answer) {
        return asOwner(
                Edit.of(claim.id()),
                claim,
                (record, now) -> Ownership.completed(record, answer, false, step -> true, now));
    }

    public boolean doubt(Claim claim) {
        return asOwner(Edit.of(claim.id()), claim, Ownership::doubted);
    }

    public boolean release(Claim claim) {
        return asOwner(Edit.of(claim.id()), claim, Ownership::released);
    }

    /** For a claim that got no reply, and was sent on the strength of that slot. */
    public void giveUp(Claim claim, Slot seen) {
        change(
                Edit.of(claim.id()),
                found -> Ownership.givenUp(
                        found.record(), claim.owner(), found.slot().isStill(seen), found.now()));
    }

    /** A null answer lets it run again. */
    public boolean resolve(RecordId id, UUID owner, Answer answer) {
        Settlements.Move move = answer == null ? Settling::rerun : (record, now) -> Settling.done(record, answer, now);
        return settlements()
                        .settle(
                                settlements().find(id),
                                found -> found.record().owner().equals(owner),
                                move,
                                new Settlements.Act(
                                        new Settlements.Actor("A test", ""), answer == null ? "rerun" : "done", ""))
                        .after()
                != null;
    }

    public Found find(RecordId id) {
        return settlements().find(id);
    }

    /** What an operator's list shows. */
    public List<Found> listed() {
        return listedFrom("");
    }

    private List<Found> listedFrom(String cursor) {
        Store.Scan<Found> step = settlements().scan(cursor, 1000, Found::isListed);
        return step.next() == null
                ? step.found()
                : Stream.concat(step.found().stream(), listedFrom(step.next()).stream())
                        .toList();
    }

    private Settlements settlements() {
        return new Settlements(store.timed, store.records, store.stories, List::of);
    }

    private boolean asOwner(Edit edit, Claim claim, Settlements.Move move) {
        Records.Rule rule = found -> {
            long now = found.now();
            return Ownership.asOwner(found.record(), claim, now, record -> move.apply(record, now));
        };
        return change(edit, rule).after() != null;
    }

    private Records.Outcome change(Edit edit, Records.Rule rule) {
        return Stages.await(store.records.change(edit, rule));
    }
}
