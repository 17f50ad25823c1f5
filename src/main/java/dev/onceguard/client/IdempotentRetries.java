package dev.onceguard.client;

import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.Assert;

/**
 * Gives each POST and PATCH an {@code Idempotency-Key}, unless it has one, and sends the same key and bytes again until it
 * has an answer or its deadline comes. Other methods pass untouched. <b>This is safe only against a server that honours
 * the key.</b>
 *
 * <pre>{@code
 * RestClient.builder().requestInterceptor(IdempotentRetries.withDefaults()).build();
 * }</pre>
 *
 * <p>It retries after a network error, a timeout, an error with {@code "retryable": true}, and a 429, 502, 503 or 504 with
 * no {@code code}, unless that answer is final. It throws {@link OutcomeUnknownException} in place of any error that may
 * hide an effect, of this try or an earlier one. Every other answer is returned, read whole into memory.
 *
 * <p>In a {@link dev.onceguard.Step}, the first call with no key carries the step's derived key.
 *
 * <p>Only the request factory's timeouts end a try, so set them. On Spring Framework 6, add this interceptor last: Spring
 * runs those after it for the first try only. An instance can be shared between threads and clients.
 */
public final class IdempotentRetries implements ClientHttpRequestInterceptor {
    static final String KEY_HEADER = "Idempotency-Key";

    private final Duration deadline;
    private final Backoff backoff;
    private final InterimAnswers interim;

    private IdempotentRetries(Duration deadline, Backoff backoff, InterimAnswers interim) {
        this.deadline = deadline;
        this.backoff = backoff;
        this.interim = interim;
    }

    /** Returns an interceptor with a deadline of 30 seconds, and a back-off from 200 milliseconds to 5 seconds. */
    public static IdempotentRetries withDefaults() {
        return new IdempotentRetries(
                Duration.ofSeconds(30),
                new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5)),
                new InterimAnswers());
    }

    /** Returns a random key. It is a UUID of version 7, from which a server can tell that it is older than its retention. */
    public static String newKey() {
        UUID random = UUID.randomUUID();
        return new UUID(
                        (System.currentTimeMillis() << 16) | 0x7000 | (random.getMostSignificantBits() & 0xfff),
                        random.getLeastSignificantBits())
                .toString();
    }

    /** Returns a copy that starts no retry later than this after the call began. A try that is under way is not cut short.
     * Zero allows one try.
     */
    public IdempotentRetries withDeadline(Duration deadline) {
        Assert.isTrue(!deadline.isNegative(), "The deadline must not be negative");
        return new IdempotentRetries(deadline, backoff, interim);
    }

    /**
     * Returns a copy whose wait between tries starts at {@code first} and doubles up to {@code longest}. Each wait is
     * shortened at random by up to a half. An answer's {@code Retry-After} takes its place.
     */
    public IdempotentRetries withBackoff(Duration first, Duration longest) {
        return new IdempotentRetries(deadline, new Backoff(first, longest), interim);
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (!request.getMethod().equals(HttpMethod.POST) && !request.getMethod().equals(HttpMethod.PATCH)) {
            return interim.execute(request, body, execution);
        }
        return new Tries(request, () -> interim.execute(request, body, execution)).runUntil(deadline, backoff);
    }
}
