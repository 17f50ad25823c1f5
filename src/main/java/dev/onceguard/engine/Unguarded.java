package dev.onceguard.engine;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.Operations.Cancellation;
import dev.onceguard.Operations.State;
import dev.onceguard.Operations.Status;
import dev.onceguard.SpentToken;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.TokenResult;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.PlainTransactions;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The API with the guard turned off: all work runs, and every token passes. */
@SuppressWarnings("NullAway") // It does not see that Result's T may be null.
@RequiredArgsConstructor
public final class Unguarded implements TokenGenerator, IdempotencyGuard, Steps, Operations {
    private final PlainTransactions plain;

    @Override
    public TokenResult generatorToken(@Nullable String businessType) {
        return new TokenResult(Tokens.random(String.valueOf(businessType)));
    }

    @Override
    public TokenResult generatorToken(@Nullable String businessType, Duration timeToLive) {
        return generatorToken(businessType);
    }

    @Override
    public SpentToken checkAndDeleteToken(@Nullable String token) {
        return new SpentToken(String.valueOf(token), UUID.randomUUID());
    }

    @Override
    public SpentToken checkAndDeleteToken(@Nullable String token, String businessType) {
        return checkAndDeleteToken(token);
    }

    @Override
    public void resetToken(SpentToken spent) {}

    @Override
    public <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, Class<T> resultType, Work<T, E> work) throws E {
        return new Result<>(work.run(currentAttempt()), false);
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, ParameterizedTypeReference<T> resultType, Work<T, E> work) throws E {
        return new Result<>(work.run(currentAttempt()), false);
    }

    @Override
    @SuppressWarnings("unchecked") // The value is the work's own T.
    @SneakyThrows
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        return step.transactional() ? (T) plain.within(() -> work.run(currentAttempt())) : work.run(currentAttempt());
    }

    @Override
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        run(step, attempt -> {
            action.run(attempt);
            return null;
        });
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T remember(
            String name, ParameterizedTypeReference<T> type, Source<T, E> source) throws E {
        return source.get();
    }

    @Override
    public Attempt currentAttempt() {
        return CurrentWork.randomAttempt();
    }

    @Override
    public Optional<Status> status(String businessType, @Nullable String caller, Object key) {
        return Optional.empty();
    }

    @Override
    public Optional<Status> finish(String businessType, @Nullable String caller, Object key) {
        return Optional.empty();
    }

    /** Nothing is remembered, so nothing can be barred. */
    @Override
    public Cancellation cancel(String businessType, @Nullable String caller, Object key) {
        return new Cancellation(State.IN_DOUBT, false);
    }
}
