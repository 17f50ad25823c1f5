package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.RefusalCode;
import dev.onceguard.StepFailedException;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Payload;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.FailedResults;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Does a try's work with the arguments of the first try, and has it undone if that is due. */
@RequiredArgsConstructor
public final class Performer {
    private final Undoer undoer;

    @Nullable
    Object perform(Progress progress, GuardedCall call) throws Throwable {
        OperationRecord record = progress.keeper.view();
        if (record.phase() == OperationRecord.Phase.UNDOING) {
            goOnUndoing(progress, call);
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        if (record.reason() == Reason.DECLINED) {
            throw progress.waitForPerson();
        }
        Object result;
        try {
            result = proceed(progress, call);
        } catch (Throwable e) {
            undoIfDue(progress, e);
            throw e;
        }
        Throwable caught = FailedResults.exceptionOf(result);
        if (caught != null) {
            undoIfDue(progress, caught);
            return result;
        }
        Resumable resumable = call.resumable();
        if (resumable != null && resumable.status().applyAsInt(result) / 100 == 4 && mayRefuse(progress)) {
            undoer.undo(progress, progress.failures.endedInDecline() ? Reason.DECLINED : Reason.REFUSED);
        }
        return result;
    }

    private void undoIfDue(Progress progress, Throwable thrown) {
        Reason reason = progress.isStopped() ? null : reasonToUndo(progress, thrown);
        if (reason != null) {
            undoer.undo(progress, reason);
        }
    }

    private static @Nullable Reason reasonToUndo(Progress progress, Throwable thrown) {
        boolean decline = progress.failures.isDecline(thrown) && progress.hasReachedEveryEffect();
        if (requireNonNull(CurrentWork.run()).isUndoneBy(thrown, decline)) {
            return decline ? Reason.DECLINED : Reason.REFUSED;
        }
        return mayRefuse(progress)
                        && WorkEnd.of(progress.policy, thrown) == WorkEnd.THREW
                        && progress.failures.isOwnNo(thrown)
                ? Reason.REFUSED
                : null;
    }

    /** Whether the work's own no counts. One that comes before it has reached every effect may be caused by that very effect. */
    private static boolean mayRefuse(Progress progress) {
        return progress.keeper.view().plan() != null && progress.hasReachedEveryEffect();
    }

    /** Whatever work makes of being stopped is discarded. */
    @Nullable
    Object proceed(Progress progress, GuardedCall call) throws Throwable {
        Resumable resumable = call.resumable();
        if (resumable != null && progress.keeper.view().isUnderWay()) {
            restoreArguments(progress, resumable);
        }
        Object result;
        try {
            result = call.proceed();
        } catch (Exception e) {
            progress.requireGoing();
            throw e;
        }
        progress.requireGoing();
        return result;
    }

    private void restoreArguments(Progress progress, Resumable call) {
        Keeper keeper = progress.keeper;
        OperationRecord.Plan plan = keeper.view().plan();
        if (plan == null) {
            return;
        }
        Answer stored = keeper.load(plan.arguments());
        if ((stored.isPresent() && stored.equals(call.arguments()))
                || call.use().test(stored)) {
            return;
        }
        if (!call.arguments().isPresent()) {
            throw progress.giveUp();
        }
        keeper.confirm(record -> record.withPlan(plan.withArguments(Payload.of(call.arguments()))));
    }

    /** The undos are found by running the work over its stored steps. If it fails on the way, the next try may get further. */
    private void goOnUndoing(Progress progress, GuardedCall call) throws Throwable {
        try {
            if (!progress.hasFoundItsUndos()) {
                proceed(progress, call);
            }
        } catch (StepFailedException offItsPath) {
            // No later try would get further.
        } catch (Exception e) {
            if (!progress.hasFoundItsUndos()) {
                throw e;
            }
        }
        undoer.undo(progress, Reason.REFUSED);
    }
}
