package dev.onceguard.steps;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A call of a step's own code, which blocks and whose answer is its result. */
final class StepCall implements GuardedCall, AutoCloseable {
    private final StoredValues values;
    private final Type type;
    private final Callable<?> body;
    private final BufferBudget.Account account;

    StepCall(StoredValues values, Type type, Callable<?> body) {
        this.values = values;
        this.type = type;
        this.body = body;
        this.account = values.openAccount();
    }

    @Override
    public @Nullable WorkMethod method() {
        return null;
    }

    @Override
    public BufferBudget.Account account() {
        return account;
    }

    @Override
    public @Nullable Object replay(Answer first) {
        return values.recall(first, type);
    }

    @Override
    public @Nullable Object proceed() throws Exception {
        return body.call();
    }

    /** The application's classifiers judge an operation's result, and know nothing of a step's. */
    @Override
    public @Nullable Object returned(Run run, @Nullable Object result) {
        run.workEnded(WorkEnd.RETURNED);
        run.answered(200, () -> values.keep(result, type, account));
        run.end();
        return result;
    }

    @Override
    public void threw(Run run) {
        run.end();
    }

    @Override
    public void close() {
        account.close();
    }
}
