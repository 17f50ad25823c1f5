package dev.onceguard.method;

import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.steps.StepGuard;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The {@link Steps} bean. */
@RequiredArgsConstructor
public final class DefaultSteps implements Steps {
    private final StepGuard guard;
    private final JsonValues json;
    private final StepResults results = new StepResults();

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's own T, or was read back as one.
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        Type type = step.resultType();
        BeanMethodAdapter.requireFinished(type);
        Assert.state(json.isAvailable() || type == Void.class, JsonValues.MISSING);
        Object result = execute(step, type, () -> work.run(CurrentWork.attempt()));
        results.check(type, result);
        return (T) result;
    }

    @Override
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        execute(step, Void.class, () -> {
            action.run(CurrentWork.attempt());
            return null;
        });
    }

    @SneakyThrows
    private @Nullable Object execute(Step<?> step, Type type, Callable<?> work) {
        return guard.execute(step, type, work);
    }
}
