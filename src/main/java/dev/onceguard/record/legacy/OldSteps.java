package dev.onceguard.record.legacy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.EarlierSteps;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Payload;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepRules;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * Takes up what version 0.2.0 left, where each step was a record of its own. That costs each step a read, so the first one starts
 * a survey of the store, and the reads end once that has found no such record.
 */
@CommonsLog
@RequiredArgsConstructor
public final class OldSteps implements EarlierSteps, AutoCloseable {
    /** Says that a survey has found none, where that took long enough to be worth sparing the next instance. */
    private static final RecordId NONE_LEFT = new RecordId("no-old-steps.page");

    private static final Duration BETWEEN_SURVEYS = Duration.ofMinutes(10);
    private static final Duration BETWEEN_STEPS = Duration.ofMillis(10);

    private final TimedStore store;
    private final Records records;
    private Threads.@Nullable Repeated surveys;
    private volatile boolean noneLeft;

    @Override
    public void adopt(Claim step, StepRules rules, long now, Consumer<StepEntry> action) {
        if (noneLeft) {
            return;
        }
        startSurveys();
        Found old = Stages.await(records.read(step.id(), Store.WHOLE));
        OperationRecord record = old.record();
        Bid bid = Bid.of(record, step, old.now());
        if (bid == Bid.UNKNOWN || record.is(OperationRecord.Mark.UNOPENED)) {
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
        if (bid == Bid.OTHER_REQUEST || bid == Bid.IN_PROGRESS) {
            throw new IdempotencyException(bid == Bid.IN_PROGRESS ? RefusalCode.IN_PROGRESS : RefusalCode.KEY_REUSED);
        }
        if (bid == Bid.ENDED) {
            action.accept(entry(rules, 1, 0, 0).done(record.answer().bytes(), 0));
        } else if (old.state().isInDoubt()) {
            // A transactional step that was still running has been rolled back.
            if (!rules.commitsItsEntry() || old.state() == RecordState.IN_DOUBT) {
                // It may be called again only for as long as the old record would have lasted.
                action.accept(entry(
                        rules,
                        record.tries(),
                        now + Math.min(0, old.slot().life() - step.retention().toMillis()),
                        now));
            }
            // The doubt is the operation's now, and must not come back once it is settled.
            store.await(target -> target.swap(step.id(), old.slot(), Slot.EMPTY, 0));
        }
    }

    private static StepEntry entry(StepRules step, int calls, long beganAt, long endedAt) {
        return new StepEntry(
                step.name(),
                StepEntry.State.BEGUN,
                step.marks(),
                calls,
                Slot.Row.NOBODY,
                beganAt,
                endedAt,
                Payload.NONE);
    }

    private synchronized void startSurveys() {
        if (surveys == null) {
            surveys = Threads.repeat("old-steps", BETWEEN_SURVEYS, this::survey);
            surveys.runNow();
        }
    }

    private void survey() {
        try {
            noneLeft = noneLeft
                    || store.await(target -> target.read(NONE_LEFT, Store.WHOLE)) instanceof Slot.Row
                    || findsNone();
        } catch (StoreException | IllegalArgumentException e) {
            log.debug("The store could not be surveyed for steps of version 0.2.0: " + e.getMessage());
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean findsNone() throws InterruptedException {
        String cursor = "";
        for (int steps = 1; ; steps++) {
            String from = cursor;
            Store.Scan<RecordId> scan = store.await(target -> target.idsEndingIn(RecordId.STEP, from));
            if (!scan.found().isEmpty() || scan.partial() != null) {
                return false;
            }
            if (scan.next() == null) {
                if (steps > 10) {
                    store.await(target -> target.swap(
                            NONE_LEFT,
                            Slot.EMPTY,
                            Slot.Row.ofFinal(1, Duration.ofDays(365).toMillis(), new byte[0]),
                            0));
                }
                return true;
            }
            cursor = scan.next();
            Thread.sleep(BETWEEN_STEPS.toMillis());
        }
    }

    @Override
    public synchronized void close() {
        if (surveys != null) {
            surveys.close();
        }
    }
}
