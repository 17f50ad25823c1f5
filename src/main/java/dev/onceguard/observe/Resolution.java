package dev.onceguard.observe;

import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.Answer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** What an operator can post to an entry. */
enum Resolution {
    DONE,
    RERUN,
    FINISH,
    GO_ON,
    UNDO,
    UNDONE,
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

    void requireReadable(OperationRecord record) {
        Assert.isTrue(
                record.phase() != OperationRecord.Phase.UNREADABLE || this == CLOSE_UNSETTLED,
                "This record is damaged, or sealed with a key that is not in onceguard.encryption.keys. Use an instance that has the key, or post close_unsettled");
    }

    /** The answer is for one that is settled as done. */
    OperationRecord apply(OperationRecord record, Answer answer, long now) {
        requireReadable(record);
        return switch (this) {
            case DONE -> Settling.done(record, answer, now);
            case RERUN -> Settling.rerun(record, now);
            case FINISH -> Settling.finishing(record, now);
            case GO_ON -> Settling.goingOn(record, now);
            case UNDO -> Settling.undoing(record, now);
            case UNDONE -> throw new IllegalArgumentException("undone is for a step. Post it to that step's id");
            case CLOSE -> Settling.closed(record, now);
            case CLOSE_UNSETTLED -> Settling.closedUnsettled(record, now);
        };
    }

    OperationRecord apply(OperationRecord record, StepEntry entry, Answer result, long now) {
        return switch (this) {
            case DONE -> Settling.stepDone(record, entry, result, now);
            case RERUN -> Settling.stepFailed(record, entry, now);
            case UNDONE -> Settling.stepUndone(record, entry, now);
            default -> throw new IllegalArgumentException("A step is settled as done, rerun or undone");
        };
    }

    /** Those that an operation would not refuse, each with what it would leave. So what is offered and what happens cannot differ. */
    static Map<String, OperationRecord> fitting(OperationRecord record, long now) {
        return fitting(
                Stream.of(values()).filter(each -> each != CLOSE_UNSETTLED || Settling.hasUnsettledSteps(record)),
                each -> each.apply(record, Answer.NONE, now));
    }

    static Map<String, OperationRecord> fitting(Found found, StepEntry entry, boolean isLastEffect) {
        // Each trial takes time in proportion to the steps, so few are tried.
        boolean open = entry.isUnsettled() || entry.is(StepEntry.Mark.BY_HAND);
        return fitting(
                Stream.of(DONE, RERUN, UNDONE)
                        .filter(each -> found.state().isListed && (each == UNDONE ? isLastEffect : open)),
                each -> each.apply(found.record(), entry, Answer.NULL, found.now()));
    }

    private static Map<String, OperationRecord> fitting(
            Stream<Resolution> candidates, Function<Resolution, OperationRecord> trial) {
        Map<String, OperationRecord> fitting = new LinkedHashMap<>();
        candidates.forEach(each -> {
            try {
                fitting.put(each.code(), trial.apply(each));
            } catch (IllegalArgumentException refused) {
                // It is not offered.
            }
        });
        return fitting;
    }
}
