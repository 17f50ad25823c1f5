package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.core.CurrentWork;
import dev.onceguard.core.ResultJudge;
import dev.onceguard.core.StepGuard;
import dev.onceguard.method.json.JsonValues;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The {@link Steps} bean. */
@CommonsLog
public final class DefaultSteps implements Steps {
    // The application's classifiers judge an operation's result, and know nothing of a step's.
    private static final ResultJudge NO_CLASSIFIERS = new ResultJudge(List.of());

    private final StepGuard guard;
    private final JsonValues json;
    private final StepResults results = new StepResults();

    public DefaultSteps(StepGuard guard, JsonValues json) {
        this.guard = guard;
        this.json = json;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's own T, or was read back as one.
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        Type type = step.resultType();
        BeanMethodAdapter.requireFinished(type);
        Assert.state(json.isAvailable() || type == Void.class, JsonValues.MISSING);
        Object result = execute(step, type, () -> {
            Optional<?> found = lookUp(step);
            return found.isPresent() ? found.get() : work.run(CurrentWork.attempt());
        });
        results.check(type, result);
        return (T) result;
    }

    @Override
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        execute(step, Void.class, () -> {
            if (lookUp(step).isEmpty()) {
                action.run(CurrentWork.attempt());
            }
            return null;
        });
    }

    @SneakyThrows
    private @Nullable Object execute(Step<?> step, Type type, ValueCall.Body body) {
        try (ValueCall call = new ValueCall(json, NO_CLASSIFIERS, null, type, false, body)) {
            return guard.execute(step, call);
        }
    }

    /** It runs after the step has been taken over, so only one retry asks at a time, and the key stays bound meanwhile. */
    private static Optional<?> lookUp(Step<?> step) {
        Step.Lookup<?> lookup = step.lookup();
        if (lookup == null || CurrentWork.attempt().number() == 1) {
            return Optional.empty();
        }
        try {
            return requireNonNull(lookup.find(CurrentWork.attempt()));
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            log.warn("A step stays in doubt, because its lookup threw "
                    + e.getClass().getName());
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
    }
}
