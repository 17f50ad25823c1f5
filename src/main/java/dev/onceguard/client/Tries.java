package dev.onceguard.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.run.Cutoff;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.OutboundCalls;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** The tries of one call. All that a call remembers is here, so no key can leak into another call. */
final class Tries {
    /**
     * Spring 7 runs the later interceptors again for each try, and Spring 6 for the first only. Spring 6 is also the one
     * whose headers are a Map.
     */
    private static final boolean LATER_INTERCEPTORS_RERUN = !Map.class.isAssignableFrom(HttpHeaders.class);

    interface Sender {
        ClientHttpResponse send() throws IOException;
    }

    private final String key;
    private final boolean keyIsMadeUp;

    /** Those of the guarded work that makes this call. */
    private final OutboundCalls calls = Evidence.current().calls;

    private final HttpRequest request;
    private final Sender sender;
    private final Map<String, List<String>> firstHeaders = new LinkedHashMap<>();

    /** That a later try was turned away says nothing of an earlier one. */
    private boolean mayHaveArrived;

    /**
     * The last failure of a try that may have arrived. A refused connection must never become the cause of an unknown
     * outcome, because callers, and a step's {@code withRetryFor}, take that cause to mean that nothing was sent.
     */
    private @Nullable IOException doubt;

    /** It gives the request a key, unless that has one: that of the step which makes the call, or else a new one. */
    Tries(HttpRequest request, Sender sender) {
        String given = request.getHeaders().getFirst(IdempotentRetries.KEY_HEADER);
        String lasting = calls.keyFor(given);
        this.keyIsMadeUp = lasting == null;
        this.key = lasting != null ? lasting : IdempotentRetries.newKey();
        if (given == null) {
            request.getHeaders().set(IdempotentRetries.KEY_HEADER, key);
        }
        this.request = request;
        this.sender = sender;
        request.getHeaders().forEach((name, values) -> firstHeaders.put(name, new ArrayList<>(values)));
    }

    ClientHttpResponse runUntil(Duration deadline, Backoff backoff) throws IOException {
        try {
            ReadResponse answer = answerBefore(deadline, backoff);
            mayHaveArrived = !answer.isNo();
            return answer;
        } finally {
            if (mayHaveArrived) {
                calls.mayHaveArrived(keyIsMadeUp);
            }
        }
    }

    private ReadResponse answerBefore(Duration deadline, Backoff backoff) throws IOException {
        long start = System.nanoTime();
        Duration wait = Duration.ZERO;
        for (int tries = 1; ; tries++) {
            pause(wait);
            wait = backoff.after(tries);
            ReadResponse answer;
            try {
                answer = send();
            } catch (IOException e) {
                if (Cutoff.of(e) != Cutoff.UNSENT) {
                    mayHaveArrived = true;
                    doubt = e;
                }
                if (mayRetry(start, wait, deadline)) {
                    continue;
                }
                throw e;
            }
            if (answer.saysOutcomeUnknown()) {
                throw unknown("the server does not know");
            }
            if (!answer.asksForRetry()) {
                return definite(answer);
            }
            mayHaveArrived |=
                    answer.saysEffectMayStand() || !(answer.saysNothingStands() || answer.saysNothingStarted());
            wait = answer.retryAfter().orElse(wait);
            if (!mayRetry(start, wait, deadline)) {
                return answer;
            }
        }
    }

    /** An error that is not the operation's own, such as a login filter's 401, says nothing of an earlier try. */
    private ReadResponse definite(ReadResponse answer) {
        HttpStatusCode status = answer.getStatusCode();
        if (answer.isPending()) {
            // Whoever goes on needs the key, and may not have chosen it.
            answer.getHeaders().set(IdempotentRetries.KEY_HEADER, key);
            return answer;
        }
        if (answer.isLastWord() || answer.speaksOfTheKey()) {
            return answer;
        }
        if (answer.saysEffectMayStand() || (status.is5xxServerError() && !answer.saysNothingStands())) {
            throw unknown("it ended with " + status.value() + ", perhaps after an effect");
        }
        if (mayHaveArrived && !status.is2xxSuccessful()) {
            throw unknown("a try may have arrived before a later one got " + status.value());
        }
        return answer;
    }

    private ReadResponse send() throws IOException {
        if (LATER_INTERCEPTORS_RERUN) {
            // They would add their headers a second time. Where they do not run again, the retry needs what they added.
            request.getHeaders().clear();
            firstHeaders.forEach((name, values) -> request.getHeaders().put(name, new ArrayList<>(values)));
        }
        try {
            return ReadResponse.read(sender.send());
        } catch (RuntimeException e) {
            // Some request factories report a broken link or their own timeout so. Any other is a later interceptor's.
            if (e instanceof UncheckedIOException || Cutoff.of(e) != Cutoff.NONE) {
                throw new IOException("The request failed or timed out", e);
            }
            if (!mayHaveArrived) {
                throw e;
            }
            OutcomeUnknownException unknown = unknown("a retry could not be made");
            unknown.addSuppressed(e);
            throw unknown;
        }
    }

    /** False means that time is up and no try can have arrived, so the last try's own ending is the truth. */
    private boolean mayRetry(long start, Duration wait, Duration deadline) {
        if (wait.compareTo(deadline.minusNanos(System.nanoTime() - start)) < 0) {
            return true;
        }
        if (mayHaveArrived) {
            throw unknown("no definite answer came before the deadline");
        }
        return false;
    }

    private void pause(Duration wait) throws InterruptedIOException {
        try {
            NANOSECONDS.sleep(NANOSECONDS.convert(wait));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (Thread.currentThread().isInterrupted()) {
            if (mayHaveArrived) {
                throw unknown("the thread was interrupted");
            }
            throw new InterruptedIOException("Interrupted before any try took effect");
        }
    }

    private OutcomeUnknownException unknown(String reason) {
        mayHaveArrived = true;
        return new OutcomeUnknownException(key, reason, doubt);
    }
}
