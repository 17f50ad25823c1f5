package dev.onceguard.steps;

import dev.onceguard.record.Journal;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardEvents;
import java.util.function.BiConsumer;
import lombok.extern.apachecommons.CommonsLog;

/** Counts and logs what a try has made of its operation, if that is worth knowing. */
@CommonsLog
final class Reports {
    private Reports() {}

    static void of(Journal before, Journal after, boolean background, GuardEvents events) {
        Submission submission = after.submission();
        BiConsumer<String, String> warn = (outcome, words) -> {
            events.countOperation(submission.type(), outcome);
            log.warn("An operation of " + submission.type() + " " + words + ". It is listed as "
                    + submission.id().opaque());
        };
        BiConsumer<String, String> inform = (outcome, words) -> {
            events.countOperation(submission.type(), outcome);
            log.info("An operation of " + submission.type() + " " + words + ". Its record is "
                    + submission.id().opaque());
        };
        if (after.hold() == Journal.Hold.IN_DOUBT) {
            warn.accept("in_doubt", "ended in doubt, and must be settled");
        } else if (after.hold() == Journal.Hold.STUCK) {
            warn.accept("stuck", "can neither be finished nor undone by itself, and waits for a person or a retry");
        } else if (after.is(Journal.Mark.DIVERGED)) {
            warn.accept("diverged", "is done, but its last try did not go through a step that had an effect");
        } else if (after.hasSucceeded() && after.isOpen()) {
            warn.accept("unsettled", "is done, but a step is in doubt or a 5xx was kept over an effect");
        } else if (after.hasSucceeded() && background) {
            inform.accept("finished", "was finished with no client");
        } else if (after.round() > before.round()) {
            inform.accept(after.phase() == Journal.Phase.CANCELLED ? "cancelled" : "undone", "was undone");
        } else if (after.isUnderWay() && after.is(Journal.Mark.REPORTED) && !before.is(Journal.Mark.REPORTED)) {
            warn.accept("unfinished", "failed after a step that may have had its effect, and is unfinished");
        }
    }
}
