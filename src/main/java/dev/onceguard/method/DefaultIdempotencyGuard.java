package dev.onceguard.method;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Attempt;
import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.engine.Guard;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.method.key.KeyText;
import dev.onceguard.record.Submission;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Policy;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.store.Digest;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The {@link IdempotencyGuard} bean. */
@RequiredArgsConstructor
public final class DefaultIdempotencyGuard implements IdempotencyGuard {
    private final Guard guard;
    private final GuardEvents events;
    private final ResultJudge classifier;
    private final JsonValues json;
    private final CallerResolver callers;
    private final CallSenders senders;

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
        Policy policy = Policy.of(operation.businessType())
                .keySource(operation.token() ? Policy.KeySource.TOKEN : Policy.KeySource.COMPUTED)
                .onDuplicate(operation.onDuplicate())
                .onCrash(operation.onCrash())
                .noRetryFor(operation.noRetryFor())
                .retryFor(operation.retryFor())
                .waitFor(operation.waitFor())
                .retention(operation.retention())
                .transactional(operation.transactional())
                .undoFor(operation.undoFor())
                .build();
        guard.check(policy, null);
        BeanMethodAdapter.requireFinished(resultType.getType());
        try (ValueCall call = new ValueCall(
                json, classifier, null, resultType.getType(), false, null, () -> work.run(currentAttempt()))) {
            return new Result<>((T) guard.execute(policy, submission(operation), call), call.wasReplayed());
        } catch (IdempotencyException e) {
            throw events.refused(policy.type(), e);
        }
    }

    private @Nullable Submission submission(Operation operation) {
        String key = KeyText.of(operation.businessType(), operation.key());
        if (key == null) {
            return null;
        }
        Digest request = operation.fingerprint() == null ? Digest.NONE : json.digest(operation.fingerprint());
        Submission submission = operation.token()
                ? Submission.ofToken(
                        operation.businessType(), key, requireNonNullElse(callers.currentCaller(), ""), request)
                : Submission.ofKey(operation.businessType(), key, "", request);
        return submission.withSender(senders.current(false));
    }

    @Override
    public Attempt currentAttempt() {
        return CurrentWork.attempt();
    }
}
