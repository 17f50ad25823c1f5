package dev.onceguard.method;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Attempt;
import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.OnDuplicate;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.core.CurrentAttempt;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.core.Policy;
import dev.onceguard.core.Run;
import dev.onceguard.core.Start;
import dev.onceguard.core.Verdict;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Submission;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;

/** Guards work whose answer is the value that it returns. This is the {@link IdempotencyGuard}, and bean methods use it too. */
@RequiredArgsConstructor
public final class ValueRuns implements IdempotencyGuard {
    /** Work that may throw anything. */
    interface Body {
        @Nullable
        Object run() throws Throwable;
    }

    record Ended(@Nullable Object value, boolean replayed) {}

    private final Guard guard;
    private final Judge judge;
    private final JsonValues json;
    private final CallerResolver callers;

    @Override
    public <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, Class<T> resultType, Work<T, E> work) throws E {
        return run(operation, ParameterizedTypeReference.<T>forType(resultType), work);
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's own T, or was read back as one.
    @SneakyThrows
    public <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, ParameterizedTypeReference<T> resultType, Work<T, E> work) throws E {
        Policy policy = Policy.builder()
                .type(operation.businessType())
                .onDuplicate(operation.onDuplicate())
                .onCrash(operation.onCrash())
                .noRetryFor(operation.noRetryFor())
                .waitFor(operation.waitFor())
                .retention(operation.retention())
                .transactional(operation.transactional())
                .build();
        guard.check(policy);
        Class<?> type = ResolvableType.forType(resultType).toClass();
        Assert.isTrue(
                !BeanEntrance.isUnfinished(type),
                "The work must be over when it returns, so its result cannot be a future or a stream");
        try {
            Ended ended =
                    run(policy, submission(operation), resultType.getType(), false, () -> work.run(currentAttempt()));
            return new Result<>((T) ended.value(), ended.replayed());
        } catch (IdempotencyException e) {
            throw guard.outcomes().refused(policy.type(), e);
        }
    }

    private Submission submission(Operation operation) {
        String key = KeyText.of(operation.key());
        if (key == null) {
            throw new IdempotencyException(RefusalCode.KEY_MISSING);
        }
        Digest request = operation.fingerprint() == null ? Digest.NONE : json.digest(operation.fingerprint());
        return operation.token()
                ? Submission.ofToken(
                        operation.businessType(), key, requireNonNullElse(callers.currentCaller(), ""), request)
                : Submission.ofKey(operation.businessType(), key, "", request);
    }

    @Override
    public Attempt currentAttempt() {
        return CurrentAttempt.get();
    }

    /** With {@code future}, the body returns a stage, and {@code type} is that of the stage's value. */
    Ended run(Policy policy, Submission submission, Type type, boolean future, Body body) throws Throwable {
        Start start = guard.begin(policy, submission);
        if (start instanceof Start.Replay replay) {
            Object value = json.replay(replay.answer(), type);
            guard.outcomes().count(policy.type(), "replayed");
            return new Ended(future ? CompletableFuture.completedFuture(value) : value, true);
        }
        Run run = (Run) start;
        Runnable leave = CurrentAttempt.enter(run::attempt);
        Object value;
        try {
            value = body.run();
            run.flush();
        } catch (Throwable e) {
            end(policy, run, null, e);
            throw e;
        } finally {
            leave.run();
        }
        if (future && value instanceof CompletionStage<?> stage) {
            return new Ended(Futures.after(stage, (later, thrown) -> end(policy, run, later, thrown)), false);
        }
        end(policy, run, value, null);
        return new Ended(value, false);
    }

    private void end(Policy policy, Run run, @Nullable Object value, @Nullable Throwable thrown) {
        Verdict verdict = thrown != null ? judge.threw(policy, thrown) : judge.returned(policy, value);
        run.judge(verdict);
        run.finish(
                verdict == Verdict.DONE && policy.onDuplicate() == OnDuplicate.REPLAY ? json.keep(value) : Answer.NONE);
    }
}
