package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.OnDuplicate;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.store.RecordId;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.Assert;

/**
 * {@link Steps} for a plain unit test. It is the real guard over a store in memory, with no Spring context, so it keeps every rule.
 * Give it to the class under test, and make each try of one operation through {@link #tryOnce}. It needs no closing.
 */
public final class TestSteps implements Steps {
    /** The work of one try. */
    @FunctionalInterface
    public interface Try<T extends @Nullable Object, E extends Exception> {
        /** Calls the code under test. */
        T run() throws E;
    }

    private static final String TYPE = "test";

    private final String key = UUID.randomUUID().toString();
    private final List<Class<? extends Throwable>> undoFor;

    /** Creates the steps of a new operation, which is undone for these exceptions, as with {@code undoFor}. */
    @SafeVarargs
    public TestSteps(Class<? extends Throwable>... undoFor) {
        this.undoFor = List.of(undoFor);
    }

    /**
     * Makes the operation's next try, which goes on after the steps that are done.
     *
     * @throws dev.onceguard.IdempotencyException what a client would be refused with, which is {@code duplicate} once a try has returned
     */
    @SuppressWarnings("NullAway") // It does not see that T may be null.
    public <T extends @Nullable Object, E extends Exception> T tryOnce(Try<T, E> work) throws E {
        AtomicReference<T> result = new AtomicReference<>();
        PlainGuard.GUARD.run(
                Operation.of(TYPE, key).withOnDuplicate(OnDuplicate.REJECT).withUndoFor(undoFor),
                Void.class,
                attempt -> {
                    result.set(work.run());
                    return null;
                });
        return result.get();
    }

    /** Lets time pass for this operation, such as a lookup's lag. */
    public void pass(Duration time) {
        Assert.state(record().isUnderWay(), "Time passes only for an operation that a try has left unfinished");
        record().pass(time.toMillis());
    }

    private WatchedRecord record() {
        return new WatchedRecord(PlainGuard.ENGINE, RecordId.ofKey(TYPE, "", key));
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        return PlainGuard.STEPS.run(step, work);
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T remember(
            String name, ParameterizedTypeReference<T> type, Source<T, E> source) throws E {
        return PlainGuard.STEPS.remember(name, type, source);
    }

    @Override
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        PlainGuard.STEPS.runWithoutResult(step, action);
    }
}
