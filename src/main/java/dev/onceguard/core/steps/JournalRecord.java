package dev.onceguard.core.steps;

import dev.onceguard.Attempt;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.PlainRecord;
import dev.onceguard.core.RunRecord;
import dev.onceguard.core.Verdict;
import dev.onceguard.core.budget.BufferBudget;
import dev.onceguard.core.journal.Journal;
import dev.onceguard.core.journal.Ownership;
import dev.onceguard.core.journal.store.JournalKeeper;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Submission;
import dev.onceguard.store.TransactionalStore;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** The record of a try that has steps. It turns the try's verdict into what becomes of the journal. */
@CommonsLog
@RequiredArgsConstructor
final class JournalRecord implements RunRecord {
    private final Set<String> reached = ConcurrentHashMap.newKeySet();

    final JournalKeeper keeper;

    /** The same try as a record of format 1, which is what a journal ends as if nobody need look at it. */
    private final PlainRecord plain;

    private final GuardEvents events;

    /** Returns false if this try has reached a step of that name before. */
    boolean reach(String step) {
        return reached.add(step);
    }

    @Override
    public Attempt attempt() {
        Journal journal = keeper.view();
        return new Attempt(journal.tries(), journal.submission().derivedKey(journal.round()));
    }

    @Override
    public void hold(CompletableFuture<?> until, BufferBudget.Account account) {
        plain.hold(until, account);
    }

    @Override
    public boolean completeInTransaction(TransactionalStore store, Answer answer) {
        return plain.completeInTransaction(store, answer);
    }

    @Override
    public CompletableFuture<?> end(Ending ending) {
        if (!keeper.isTouched() || ending.committed()) {
            return plain.end(ending);
        }
        Journal before = keeper.view();
        // A step's commit may have gone through unseen, so only the store can say that a failure stands over no effect.
        if (ending.verdict() == Verdict.DONE
                && ending.answer().status() < 500
                && !ended(before, ending).isOpen()) {
            return keeper.complete(applied -> plain.complete(ending.answer().stored(), applied));
        }
        return keeper.end(journal -> ended(journal, ending), after -> report(before, after));
    }

    private Journal ended(Journal journal, Ending ending) {
        long now = keeper.now();
        Throwable thrown = ending.thrown();
        Journal tried =
                thrown == null ? journal : journal.withFailure(thrown.getClass().getName());
        return switch (ending.verdict()) {
            case DONE ->
                Ownership.completed(
                        tried, ending.answer().stored(), ending.answer().status(), reached, now);
            case RELEASED -> Ownership.released(tried, now);
            case IN_DOUBT -> Ownership.doubted(tried, now);
        };
    }

    private void report(Journal before, Journal after) {
        if (after.hold() == Journal.Hold.IN_DOUBT) {
            report(after, "in_doubt", "ended in doubt, and must be settled");
        } else if (after.is(Journal.Mark.DIVERGED)) {
            report(after, "diverged", "is done, but its last try never reached a step that had an effect");
        } else if (after.hasSucceeded() && after.isOpen()) {
            report(after, "unsettled", "is done, but a step is in doubt or a 5xx was kept over an effect");
        } else if (after.is(Journal.Mark.REPORTED) && !before.is(Journal.Mark.REPORTED)) {
            report(after, "unfinished", "failed after a step that may have had its effect, and is unfinished");
        }
    }

    private void report(Journal journal, String outcome, String words) {
        Submission submission = journal.submission();
        events.countOperation(submission.type(), outcome);
        log.warn("An operation of " + submission.type() + " " + words + ". It is listed as "
                + submission.id().opaque());
    }
}
