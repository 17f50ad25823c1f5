package dev.onceguard.steps;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Records;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Misuse;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * The record of a retry whose handler has finished in the background. The work runs over its stored steps only to make an
 * answer. It can begin none, so it needs no lease.
 */
@CommonsLog
@RequiredArgsConstructor
final class Receipt implements SteppedRecord {
    private final Progress progress;
    private final Records records;
    private final Performer performer;
    private volatile boolean unrendered;

    @Override
    public Progress progress() {
        return progress;
    }

    @Override
    public @Nullable Object perform(GuardedCall call) throws Throwable {
        // The background has run the code between the steps, so whatever that commits stands already.
        if (progress.policy.onCrash() != OnCrash.RERUN) {
            Evidence.current().commits.forbid();
        }
        Resumable resumable = call.resumable();
        try {
            Object result = performer.proceed(progress, call);
            if (resumable == null || resumable.status().applyAsInt(result) < 400) {
                return result;
            }
        } catch (Exception e) {
            log.warn("An operation of " + progress.policy.type() + " is done, but its answer could not be made: "
                    + (e instanceof Misuse ? e.getMessage() : e.getClass().getName()));
        }
        throw new IdempotencyException(RefusalCode.DUPLICATE);
    }

    /** Later repeats get the same answer. */
    @Override
    public CompletableFuture<?> end(Ending ending) {
        RecordId id = progress.claim.id();
        Answer answer = ending.answer().stored();
        unrendered = ending.work() == WorkEnd.RETURNED && !ending.answer().isSuccess();
        return !ending.answer().isSuccess() || !answer.isPresent()
                ? completedFuture(true)
                : records.change(Edit.of(id), found -> Ownership.answered(found.record(), answer, found.now()))
                        .handle((written, madeAgainNextTime) -> true);
    }

    @Override
    public @Nullable IdempotencyException refusal() {
        return unrendered ? new IdempotencyException(RefusalCode.DUPLICATE) : null;
    }
}
