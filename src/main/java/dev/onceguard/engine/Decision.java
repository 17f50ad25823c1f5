package dev.onceguard.engine;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Found;
import dev.onceguard.record.Records;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import lombok.With;
import lombok.extern.apachecommons.CommonsLog;

/**
 * What a claim came to.
 *
 * @param before the record that it met
 * @param latest that, or the one that it has written
 * @param answer what a repeat gets, if the work has ended
 */
@CommonsLog
record Decision(Bid bid, Found before, Found latest, @With Answer answer) {
    /** With the answer that the record itself holds. */
    static Decision of(Claim claim, Records.Outcome outcome) {
        Found met = outcome.before();
        Bid bid = outcome.after() != null ? Bid.GRANTED : Bid.of(met.record(), claim, met.now());
        // A lease that was alive when the rule was asked may have lapsed since.
        return new Decision(
                outcome.after() == null && bid == Bid.GRANTED ? Bid.IN_PROGRESS : bid,
                met,
                outcome.latest(),
                met.record().answer().bytes());
    }

    /** For a claim that neither runs nor replays. */
    IdempotencyException refusal(Submission asked) {
        return switch (bid) {
            case CANCELLED -> IdempotencyException.ofCancelled();
            case IN_PROGRESS -> new IdempotencyException(RefusalCode.IN_PROGRESS);
            case IN_DOUBT, UNKNOWN -> new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
            case OTHER_SENDER ->
                refusalOfOtherSender(
                        asked,
                        requireNonNull(before.record().submission().sender().differenceFrom(asked.sender())));
            case OTHER_REQUEST -> new IdempotencyException(RefusalCode.KEY_REUSED);
            case NO_SUCH_TOKEN -> new IdempotencyException(RefusalCode.TOKEN_INVALID);
            case GRANTED, RECEIPT, ENDED, SPENT -> new IdempotencyException(RefusalCode.DUPLICATE);
        };
    }

    static IdempotencyException refusalOfOtherSender(Submission asked, Sender.Part part) {
        log.error("Two senders have used one key for " + asked.type() + ", whose record is "
                + asked.id().opaque() + ". " + part.problemAndCure());
        return new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
    }
}
