package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.method.finishing.PlainData;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Misuse;
import dev.onceguard.steps.StepGuard;
import java.lang.reflect.Type;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.Assert;

/** The {@link Steps} bean. */
@RequiredArgsConstructor
public final class DefaultSteps implements Steps {
    private final StepGuard guard;
    private final JsonValues json;
    private final Set<Type> checked = ConcurrentHashMap.newKeySet();
    private final Set<Class<?>> checkedUndos = ConcurrentHashMap.newKeySet();

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's own T, or was read back as one.
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        return (T) execute(step, checked(step), () -> work.run(CurrentWork.attempt()));
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The value is the source's own T, or was read back as one.
    @SneakyThrows
    public <T extends @Nullable Object, E extends Exception> T remember(
            String name, ParameterizedTypeReference<T> type, Source<T, E> source) throws E {
        return (T) guard.remember(name, checked(Step.of(name, type)), source::get);
    }

    /** Returns the type of its result, if a later try could go on with what is stored of that. */
    private Type checked(Step<?> step) {
        Type type = step.resultType();
        if (!checked.contains(type)) {
            BeanMethodAdapter.requireFinished(type);
            Assert.state(json.isAvailable() || type == Void.class, JsonValues.MISSING);
            Class<?> entity = PlainData.entityIn(type);
            Misuse.unless(
                    entity == null,
                    () -> "The step \"" + step.name() + "\" gives the JPA entity "
                            + requireNonNull(entity).getName()
                            + ". A later try would get a detached copy, whose changes are never written. Return its id or a record, and load the entity in the step that changes it.");
            checked.add(type);
        }
        return type;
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
        checkUndo(step);
        return guard.execute(step, type, work);
    }

    /** The rollback of a later step detaches every entity of the request, and an undo's changes to one would then be lost. */
    private void checkUndo(Step<?> step) {
        Step.Undo<?> undo = step.undo();
        if (undo != null && step.transactional() && !checkedUndos.contains(undo.getClass())) {
            Class<?> entity = PlainData.entityHeldBy(undo.getClass());
            Misuse.unless(
                    entity == null,
                    () -> "The undo of the step \"" + step.name() + "\" holds the JPA entity "
                            + requireNonNull(entity).getName()
                            + ". It may be detached by then, and its changes would never be written. Hold its id, and load it in the undo.");
            checkedUndos.add(undo.getClass());
        }
    }
}
