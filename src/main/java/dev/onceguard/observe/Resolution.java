package dev.onceguard.observe;

import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.Answer;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** What an operator can post to an entry. */
enum Resolution {
    DONE,
    RERUN,
    FINISH,
    GO_ON,
    UNDO,
    CLOSE,
    CLOSE_UNSETTLED;

    static Resolution parse(String text) {
        return Stream.of(values())
                .filter(known -> known.code().equals(Criteria.word(text)))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("resolution must be one of "
                        + Stream.of(values()).map(Resolution::code).toList()));
    }

    String code() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The answer is for one that is settled as done. */
    OperationRecord apply(OperationRecord record, Answer answer, long now) {
        Assert.isTrue(
                record.phase() != OperationRecord.Phase.UNREADABLE || this == CLOSE_UNSETTLED,
                "This record is damaged, or sealed with a key that is not in onceguard.encryption.keys. Use an instance that has the key, or post close_unsettled");
        return switch (this) {
            case DONE -> Settling.done(record, answer, now);
            case RERUN -> Settling.rerun(record, now);
            case FINISH -> Settling.finishing(record, now);
            case GO_ON -> Settling.goingOn(record, now);
            case UNDO -> Settling.undoing(record, now);
            case CLOSE -> Settling.closed(record, now);
            case CLOSE_UNSETTLED -> Settling.closedUnsettled(record, now);
        };
    }

    OperationRecord apply(OperationRecord record, StepEntry entry, Answer result, long now) {
        Assert.isTrue(this == DONE || this == RERUN, "A step is settled as done or rerun");
        return this == DONE ? Settling.stepDone(record, entry, result, now) : Settling.stepFailed(record, entry, now);
    }

    /** Those that an operation would not refuse, so that what is offered and what is allowed cannot differ. */
    static List<String> fitting(OperationRecord record, long now) {
        return fitting(
                Stream.of(values()).filter(each -> each != CLOSE_UNSETTLED || Settling.hasUnsettledSteps(record)),
                each -> each.apply(record, Answer.NONE, now));
    }

    static List<String> fitting(Found found, StepEntry entry) {
        return (entry.isUnsettled() || entry.is(StepEntry.Mark.BY_HAND)) && found.state().isListed
                ? fitting(Stream.of(DONE, RERUN), each -> each.apply(found.record(), entry, Answer.NULL, found.now()))
                : List.of();
    }

    private static List<String> fitting(Stream<Resolution> candidates, Consumer<Resolution> trial) {
        return candidates
                .filter(each -> {
                    try {
                        trial.accept(each);
                        return true;
                    } catch (IllegalArgumentException refused) {
                        return false;
                    }
                })
                .map(Resolution::code)
                .toList();
    }
}
