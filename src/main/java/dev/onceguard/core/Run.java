package dev.onceguard.core;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Submission;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Work that may start, from its grant to the end of its record. It must be judged once, and then finished once. */
@CommonsLog
@RequiredArgsConstructor(access = AccessLevel.PACKAGE)
public final class Run implements Start {
    /** What became of the transaction around the work. */
    enum Around {
        NOTHING,
        OPEN,
        COMMITTED,
        ROLLED_BACK,
        UNKNOWN
    }

    private final Ledger ledger;
    private final Policy policy;
    final Claim claim;
    private final int number;

    private LocalTransactions.@Nullable Open own;
    private Around around = Around.NOTHING;
    private Verdict verdict = Verdict.IN_DOUBT;
    private Answer answer = Answer.NONE;
    private boolean finished;
    private boolean recordedInTransaction;

    public Attempt attempt() {
        return new Attempt(number, claim.submission().derivedKey());
    }

    /** Whether {@link #finish} commits, and so can throw. */
    public boolean commits() {
        return own != null && verdict == Verdict.DONE;
    }

    /** Writes what an ORM has kept back, so that a violation is thrown as the work's own exception. */
    public void flush() {
        if (own != null) {
            own.flush();
        }
    }

    /** Fixes how the work ended. */
    public void judge(Verdict ended) {
        synchronized (this) {
            verdict = ended;
        }
        if (own != null && ended != Verdict.DONE) {
            own.rollBack();
        }
    }

    /** Ends the record now or, for work that is done inside its caller's transaction, when that ends. */
    public void finish(Answer given) {
        answer = policy.onDuplicate() == OnDuplicate.REPLAY ? given : Answer.NONE;
        try {
            if (own != null && verdict == Verdict.DONE) {
                if (own.missesBeforeCommit()) {
                    beforeCommit();
                }
                own.commit();
            }
        } catch (RuntimeException | Error e) {
            // Releasing is safe even if the commit did happen, since done is final.
            judge(Verdict.FAILED);
            throw e;
        } finally {
            if (isDueOnFinish()) {
                record();
            }
        }
    }

    private synchronized boolean isDueOnFinish() {
        finished = true;
        return verdict != Verdict.DONE || around != Around.OPEN;
    }

    void enlist(LocalTransactions.@Nullable Open opened) {
        own = opened;
        around = Around.OPEN;
    }

    /** What a repeat within the same open transaction meets, unless the store must say. */
    synchronized @Nullable FoundRecord uncommitted() {
        Submission first = claim.submission();
        return finished && verdict == Verdict.DONE && around == Around.OPEN
                ? new FoundRecord(RecordState.DONE, first.request(), first.spender(), null, number, false, answer)
                : null;
    }

    /** As late as this, so that the record's row is locked only for the commit itself. */
    void beforeCommit() {
        if (own != null && verdict == Verdict.DONE && around == Around.OPEN && !recordedInTransaction) {
            if (!own.store().completeInTransaction(claim, answer)) {
                ledger.lost(claim);
                throw new IdempotencyException(RefusalCode.IN_PROGRESS);
            }
            recordedInTransaction = true;
        }
    }

    void transactionEnded(Around how) {
        synchronized (this) {
            if (around != Around.OPEN) {
                return;
            }
            around = how;
            if (!finished || verdict != Verdict.DONE) {
                return;
            }
        }
        record();
    }

    private void record() {
        Verdict result = verdict;
        if (result == Verdict.DONE && (around == Around.ROLLED_BACK || around == Around.UNKNOWN)) {
            // The work's effects outside the transaction may stand.
            result = around == Around.ROLLED_BACK && policy.reruns() ? Verdict.FAILED : Verdict.IN_DOUBT;
        }
        if (result == Verdict.IN_DOUBT && (policy.transactional() || policy.debounce())) {
            result = Verdict.FAILED;
        }
        ledger.end(claim, result, result == Verdict.DONE && recordedInTransaction ? null : answer);
    }
}
