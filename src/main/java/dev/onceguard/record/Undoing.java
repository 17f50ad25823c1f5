package dev.onceguard.record;

import dev.onceguard.record.Journal.Phase;
import dev.onceguard.store.Answer;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** How a journal is undone. Each is a pure function that is safe to apply twice. */
public final class Undoing {
    private Undoing() {}

    /** A step with no undo is a point of no return. */
    static boolean isPossible(Journal journal) {
        return journal.phase() == Phase.UNDOING
                || journal.effects().stream().allMatch(entry -> entry.is(StepEntry.Mark.HAS_UNDO));
    }

    /** From now on no step runs. It changes nothing past a point of no return. */
    public static Journal decided(Journal journal) {
        return journal.phase() == Phase.FORWARD && isPossible(journal)
                ? Schedule.hurried(journal).withPhase(Phase.UNDOING)
                : journal;
    }

    /** The step to undo next, or null if there is none. */
    public static @Nullable StepEntry next(Journal journal) {
        return journal.phase() == Phase.UNDOING ? CollectionUtils.lastElement(journal.effects()) : null;
    }

    public static Journal undone(Journal journal, String step) {
        StepEntry entry = journal.entry(step);
        return entry != null && entry.mayHaveEffect() ? journal.with(entry.withState(StepEntry.State.UNDONE)) : journal;
    }

    /** The step's lookup has found nothing. That counts only if the try that called has not supplied a result meanwhile. */
    public static Journal notFound(Journal journal, String step) {
        StepEntry entry = journal.entry(step);
        return entry != null && entry.state() == StepEntry.State.BEGUN
                ? journal.with(entry.withState(StepEntry.State.FAILED))
                : journal;
    }

    /** All is undone, and whatever follows is a new round. */
    static Journal ended(Journal journal, long now) {
        Journal empty = emptied(journal, now).withRound(journal.round() + 1);
        return journal.is(Journal.Mark.CANCELLING) ? barred(empty, now) : empty;
    }

    /** Only the round is left. A token's record is the token now, which has no need to last as long as a journal. */
    static Journal emptied(Journal journal, long now) {
        return journal.endedAs(Phase.UNDONE).toBuilder()
                .entries(EntryLog.EMPTY)
                .marks(Set.of())
                .answer(Payload.NONE)
                .answerUntil(0)
                .expiresAt(Math.max(
                        journal.submission().id().isToken() ? 0 : journal.keptUntil(), now + journal.retention()))
                .build();
    }

    static Journal barred(Journal journal, long now) {
        return emptied(journal, now).withPhase(Phase.CANCELLED).withAnswerUntil(now + journal.retention());
    }

    /** Keeps the error that made it be undone, for repeats. */
    public static Journal answering(Journal undone, Answer answer, long now) {
        return undone.withAnswer(Payload.of(answer)).withAnswerUntil(now + undone.retention());
    }
}
