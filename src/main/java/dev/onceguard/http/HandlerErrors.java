package dev.onceguard.http;

import dev.onceguard.IdempotencyException;
import dev.onceguard.run.Causes;
import dev.onceguard.run.OwnNo;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import java.util.function.UnaryOperator;

/** Whether the response to an exception is the answer of a handler's run, which {@code replayFor} may then keep. */
public final class HandlerErrors {
    private HandlerErrors() {}

    /**
     * Call it before an exception handler gets the exception. What that makes of the work's own exception is the run's answer,
     * but a refusal or a denial never is, however it was wrapped.
     */
    public static void raised(Run run, Throwable thrown) {
        if (run.workEnd() != WorkEnd.THREW
                || Causes.of(thrown)
                        .anyMatch(cause -> cause instanceof IdempotencyException || OwnNo.isDenial(cause))) {
            run.answerLost();
        }
    }

    /** Nothing has handled the exception, so the server answers it with its page for this status, after the guard has left. */
    public static void unhandled(Run run, Throwable thrown, int status, UnaryOperator<Answer> toStore) {
        raised(run, thrown);
        run.answered(status, () -> toStore.apply(StoredResponse.errorPage(status)));
    }
}
