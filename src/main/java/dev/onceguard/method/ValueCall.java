package dev.onceguard.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.FailedResults;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Outcome;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** A call whose answer is the value that it returns, stored as JSON. Bean methods and plain code make these. */
public final class ValueCall implements GuardedCall, AutoCloseable {
    /** Work that may throw anything. */
    public interface Body {
        @Nullable
        Object run() throws Throwable;
    }

    private final JsonValues json;
    private final ResultJudge classifier;
    private final @Nullable WorkMethod method;
    /** The type of the value, also where the body returns it in a future. */
    private final Type type;

    private final boolean future;
    private final @Nullable Resumable resumable;
    private final Body body;
    private final BufferBudget.Account account;
    private boolean replayed;
    private boolean pending;

    ValueCall(
            JsonValues json,
            ResultJudge classifier,
            @Nullable WorkMethod method,
            Type type,
            boolean future,
            @Nullable Resumable resumable,
            Body body) {
        this.resumable = resumable;
        this.json = json;
        this.classifier = classifier;
        this.method = method;
        this.type = type;
        this.future = future;
        this.body = body;
        this.account = json.openAccount();
    }

    @Override
    public BufferBudget.Account account() {
        return account;
    }

    @Override
    public void close() {
        account.close();
    }

    @Override
    public @Nullable WorkMethod method() {
        return method;
    }

    @Override
    public @Nullable Object replay(Answer first) {
        Object value = json.replay(first, type);
        replayed = true;
        return future ? completedFuture(value) : value;
    }

    @Override
    public @Nullable Resumable resumable() {
        return resumable;
    }

    boolean wasReplayed() {
        return replayed;
    }

    @Override
    public @Nullable Object proceed() throws Throwable {
        return body.run();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The method's caller gets it.
    public @Nullable Object returned(Run run, @Nullable Object result) {
        if (!future || !(result instanceof CompletionStage<?> stage)) {
            report(run, result, null);
            end(run);
            return result;
        }
        boolean ready = stage instanceof CompletableFuture<?> plain
                && plain.getClass() == CompletableFuture.class
                && plain.isDone();
        CompletableFuture<@Nullable Object> later = Futures.after(stage, (value, thrown) -> {
            report(run, value, thrown);
            return run.endWithoutWaiting().<@Nullable IdempotencyException>thenApply(told -> run.refusal());
        });
        if (ready) {
            // Its caller may count on a future that was complete being complete.
            run.end();
            return stage;
        }
        return later;
    }

    @Override
    public void threw(Run run) {
        end(run);
    }

    private void end(Run run) {
        run.end();
        pending = run.outcome() == Outcome.PENDING;
    }

    boolean isPending() {
        return pending;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Closing an account cannot fail.
    private void report(Run run, @Nullable Object value, @Nullable Throwable thrown) {
        Throwable failure = thrown != null ? thrown : FailedResults.exceptionOf(value);
        if (failure != null) {
            run.workThrew(failure);
            return;
        }
        run.workReturned(() -> classifier.isFailure(run.policy().type(), value));
        if (run.workEnd() == WorkEnd.RETURNED) {
            // A future's value comes after this call is closed, so it has an account of its own.
            BufferBudget.Account result = json.openAccount();
            try {
                run.answered(200, () -> json.keep(value, type, result));
            } finally {
                run.whenStored().thenRun(result::close);
            }
        }
    }
}
