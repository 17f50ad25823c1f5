package dev.onceguard.run;

import dev.onceguard.store.Answer;

/**
 * What the client is answered: the third of a run's three facts.
 *
 * @param status as in HTTP; a method that returns a value counts as 200
 * @param stored what a repeat would get
 */
public record ClientAnswer(int status, Answer stored) {
    /** The client gets nothing that the application made of the work's end, but a timeout, a refusal or an exception. */
    static final ClientAnswer NONE = new ClientAnswer(0, Answer.NONE);

    public boolean isSuccess() {
        return status > 0 && status < 400;
    }

    boolean isClientError() {
        return status / 100 == 4;
    }
}
