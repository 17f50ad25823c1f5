package dev.onceguard.steps;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardEvents;
import java.util.function.BiConsumer;
import lombok.extern.apachecommons.CommonsLog;

/** Counts and logs what a try has made of its operation, if that is worth knowing. */
@CommonsLog
final class Reports {
    private Reports() {}

    static void of(OperationRecord before, OperationRecord after, long now, boolean background, GuardEvents events) {
        RecordState state = RecordState.of(after, now);
        Submission submission = before.submission();
        BiConsumer<String, String> tell = (outcome, words) -> {
            if (before.hasSteps() || after.round() > before.round()) {
                events.countOperation(submission.type(), outcome);
            }
            String news = "An operation of " + submission.type() + " " + words;
            if (state.isListed) {
                log.warn(news + ". It is listed as " + submission.id().opaque());
            } else {
                log.info(news + ". Its record is " + submission.id().opaque());
            }
        };
        switch (state) {
            case IN_DOUBT ->
                tell.accept(
                        "in_doubt",
                        before.is(OperationRecord.Mark.IN_STEPS)
                                ? "ended in doubt, and must be settled. If it commits or makes a call outside any step, put that in a step, or in remember if it only reads"
                                : "ended in doubt, and must be settled");
            case STUCK ->
                tell.accept(
                        "stuck",
                        after.is(OperationRecord.Mark.OFF_PATH)
                                ? "came to something new before it had reached every effect of its earlier tries, and waits for a person. Keep the names and the order of its steps, and make ids with remember"
                                : "can neither be finished nor undone by itself, and waits for a person");
            case DIVERGED ->
                tell.accept("diverged", "is done, but its last try did not go through a step that had an effect");
            case DONE_UNSETTLED, KEPT_FAILURE ->
                tell.accept("unsettled", "is done, but a step is in doubt, or it has failed over an effect");
            default -> {
                if (state == RecordState.DONE && background) {
                    tell.accept("finished", "was finished with no client");
                } else if (after.round() > before.round()) {
                    tell.accept(state.code(), "was undone");
                } else if (after.is(OperationRecord.Mark.REPORTED) && !before.is(OperationRecord.Mark.REPORTED)) {
                    tell.accept("unfinished", "failed after a step that may have had its effect, and is unfinished");
                }
            }
        }
    }
}
