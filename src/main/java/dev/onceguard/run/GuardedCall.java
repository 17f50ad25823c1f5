package dev.onceguard.run;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Forwarded;
import dev.onceguard.store.Answer;
import org.jspecify.annotations.Nullable;

/** One call of guarded work, as the adapter that knows its framework presents it to the guard. */
public interface GuardedCall {
    /** The annotated method, whose {@code @Transactional} counts as the work's own. Plain code has none. */
    @Nullable
    WorkMethod method();

    /** Where the memory of a replay is counted. The adapter closes it once it has passed the answer on. */
    BufferBudget.Account account();

    /** The work is done. Returns what the caller gets, or throws {@code duplicate} if the answer cannot be read. */
    @Nullable
    Object replay(Answer first);

    /** Null unless its policy has {@code finishWithin}. */
    default @Nullable Resumable resumable() {
        return null;
    }

    /** Null unless the work is a backend's. */
    default @Nullable Forwarded forwarded() {
        return null;
    }

    /** The work is about to start. */
    default void starting(Run run) {}

    /** The work itself. */
    @Nullable
    Object proceed() throws Throwable;

    /**
     * Returns what the caller gets. The adapter must tell the run how the work ended, now or when an async result is
     * complete, and must end the run once it knows the client's answer.
     */
    @Nullable
    Object returned(Run run, @Nullable Object result);

    /** The run knows how the work ended, and its exception is about to rise. The adapter must still end the run. */
    void threw(Run run);
}
