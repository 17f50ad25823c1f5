package dev.onceguard.observe;

import dev.onceguard.record.Journal;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.store.Settlements;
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

    Settlements.Move ofOperation() {
        return switch (this) {
            case DONE -> Settling::done;
            case RERUN -> Settling::rerun;
            case FINISH -> Settling::finishing;
            case UNDO -> Settling::undoing;
            case CLOSE -> Settling::closed;
            case CLOSE_UNSETTLED -> Settling::closedUnsettled;
        };
    }

    Journal applyToStep(Journal journal, StepEntry entry, Answer result, long now) {
        Assert.isTrue(this == DONE || this == RERUN, "A step is settled as done or rerun");
        return this == DONE ? Settling.stepDone(journal, entry, result, now) : Settling.stepFailed(journal, entry, now);
    }

    /** Those that an operation would not refuse, so that what is offered and what is allowed cannot differ. */
    static List<String> fitting(Journal journal, long now) {
        return fitting(
                Stream.of(values()).filter(each -> each != CLOSE_UNSETTLED || Settling.hasUnsettledSteps(journal)),
                each -> each.ofOperation().apply(journal, now));
    }

    static List<String> fitting(Journal journal, StepEntry entry, long now) {
        return entry.isUnsettled() || entry.is(StepEntry.Mark.BY_HAND)
                ? fitting(Stream.of(DONE, RERUN), each -> each.applyToStep(journal, entry, Answer.NULL, now))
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
