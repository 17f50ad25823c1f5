package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Payload;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.StepRules;
import dev.onceguard.record.store.JournalKeeper;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.nio.ByteBuffer;
import lombok.RequiredArgsConstructor;

/**
 * Takes up what version 0.2.0 left, where each step was a record of its own. An old name is barred by a record of format 2,
 * which that version refuses. The bar's body is the fingerprint and the number of calls of a step that was in doubt, if any.
 */
@RequiredArgsConstructor
public final class OldSteps {
    private final StoreClient store;
    private final Sealing sealing;
    private final boolean enabled;

    /** Gives a step that has no entry the one that its old record stands for. It throws what that record means for this try. */
    void adopt(JournalKeeper keeper, Claim claim, StepRules step) {
        Journal journal = keeper.view();
        if (!enabled
                || journal.round() > 1
                || journal.phase() != Journal.Phase.FORWARD
                || journal.entry(step.name()) != null) {
            return;
        }
        Slot old = StoreClient.await(store.call(target -> target.read(claim.id())));
        if (old instanceof Slot.Done done) {
            Answer result = result(claim, done);
            keeper.confirm(own -> StepMoves.done(own, entry(step, 1, 0, 0).done(result, 0)));
            return;
        }
        if (old instanceof Slot.Unreadable) {
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
        Slot bar = old;
        if (old instanceof Slot.Owned run) {
            bar = bar(claim, run, run.life(), doubtOf(run, claim, step));
        } else if (old instanceof Slot.Empty && journal.is(Journal.Mark.BARS_OLD_STEPS)) {
            bar = bar(claim, old, claim.lifeMillis(), Answer.NONE);
        }
        if (bar instanceof Slot.Versioned barred && barred.body().isPresent()) {
            ByteBuffer doubt = ByteBuffer.wrap(barred.body().bytes());
            requireSame(Digest.read(doubt), claim);
            // What is left of the old record's life is what is left of the retention in which it may be called again.
            long now = keeper.now();
            StepEntry entry = entry(
                    step,
                    doubt.getInt(),
                    now + Math.min(0, barred.life() - claim.retention().toMillis()),
                    now - barred.age());
            keeper.confirm(own -> own.entry(step.name()) == null ? own.with(entry) : own);
            // The doubt is the journal's now, and must not come back once it is settled.
            bar(claim, barred, barred.life(), Answer.NONE);
        }
    }

    private Answer result(Claim claim, Slot.Done done) {
        ClaimResult met = Transitions.meet(done, claim);
        ClaimResult opened = met instanceof ClaimResult.Done same ? sealing.open(claim.submission(), same) : met;
        if (opened instanceof ClaimResult.Refused refused) {
            throw new IdempotencyException(
                    refused.code() == RefusalCode.DUPLICATE ? RefusalCode.OUTCOME_UNKNOWN : refused.code());
        }
        return ((ClaimResult.Done) opened).answer();
    }

    /** A record that is sealed with a key which this instance lacks is left as it is. */
    private Answer doubtOf(Slot.Owned run, Claim claim, StepRules step) {
        Digest request = requireNonNull(
                        sealing.reveal(RecordView.of(claim.id(), run).orElseThrow())
                                .run())
                .submission()
                .request();
        if (!request.equals(Digest.UNKNOWN)) {
            requireSame(request, claim);
        }
        if (!run.isUnsettled()) {
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        if (step.transactional() && run.state() == RecordState.RUNNING) {
            return Answer.NONE;
        }
        if (request.equals(Digest.UNKNOWN)) {
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
        // The fingerprint as it was stored, which is none if it was sealed. From here on the journal binds the key.
        return new Answer(ByteBuffer.allocate(20)
                .put(run.request().bytes())
                .putInt(run.attempt().number())
                .array());
    }

    private static void requireSame(Digest request, Claim claim) {
        if (!request.matches(claim.submission().request())) {
            throw new IdempotencyException(RefusalCode.KEY_REUSED);
        }
    }

    private Slot bar(Claim claim, Slot seen, long life, Answer doubt) {
        Slot bar = Slot.Versioned.constant(life, doubt);
        if (!StoreClient.await(store.call(target -> target.swap(claim.id(), seen, bar)))) {
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        return bar;
    }

    private static StepEntry entry(StepRules step, int calls, long beganAt, long endedAt) {
        return new StepEntry(
                step.name(),
                StepEntry.State.BEGUN,
                step.marks(),
                calls,
                Slot.Versioned.NOBODY,
                beganAt,
                endedAt,
                Payload.NONE);
    }
}
