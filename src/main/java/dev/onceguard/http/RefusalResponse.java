package dev.onceguard.http;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** The whole response to a refusal. An adapter only sends it. */
public record RefusalResponse(
        int status, HttpHeaders headers, @Nullable Body body) {
    /** What follows the headers. */
    public sealed interface Body {}

    /** An RFC 9457 problem. */
    @SuppressWarnings("ArrayRecordComponent") // It is only ever written out.
    public record Problem(byte[] json) implements Body {}

    /** The server renders the application's error page, with this message. */
    public record ErrorPage(@Nullable String message) implements Body {}

    /** The application's own, which its converters write. */
    public record Rendered(Object value, MediaType type) implements Body {}

    /** The first function gives a header of the request. The second is the application's renderer, if it has one. */
    public static RefusalResponse of(
            IdempotencyException refusal,
            int status,
            Function<String, @Nullable String> asked,
            @Nullable Function<ProblemDetail, ResponseEntity<?>> renderer) {
        ProblemDetail problem = Refusals.problem(refusal, asked.apply(HttpHeaders.ACCEPT_LANGUAGE));
        problem.setStatus(status);
        HttpHeaders headers = headers(refusal.retryAfter());
        if (renderer != null) {
            return rendered(renderer.apply(problem), headers);
        }
        return wantsErrorPage(asked.apply(HttpHeaders.ACCEPT))
                ? new RefusalResponse(status, headers, new ErrorPage(problem.getDetail()))
                : of(problem, headers);
    }

    /** For a refusal that has no {@code RefusalCode}, and may be retried after this wait. */
    public static RefusalResponse of(ProblemDetail problem, Duration retryAfter) {
        return of(problem, headers(Optional.of(retryAfter)));
    }

    private static RefusalResponse of(ProblemDetail problem, HttpHeaders headers) {
        byte[] json = Refusals.json(problem);
        headers.setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        headers.setContentLength(json.length);
        return new RefusalResponse(problem.getStatus(), headers, new Problem(json));
    }

    private static RefusalResponse rendered(ResponseEntity<?> entity, HttpHeaders headers) {
        entity.getHeaders().forEach(headers::addAll);
        Object value = entity.getBody();
        MediaType type = requireNonNullElse(headers.getContentType(), MediaType.APPLICATION_JSON);
        return new RefusalResponse(
                entity.getStatusCode().value(), headers, value == null ? null : new Rendered(value, type));
    }

    private static HttpHeaders headers(Optional<Duration> retryAfter) {
        HttpHeaders headers = new HttpHeaders();
        headers.setCacheControl("no-store");
        retryAfter.ifPresent(wait -> headers.set(HttpHeaders.RETRY_AFTER, Long.toString(wait.toSeconds())));
        return headers;
    }

    /** Browsers name HTML first when they navigate. So does {@code HttpURLConnection}, which adds image/gif. */
    private static boolean wantsErrorPage(@Nullable String accept) {
        return accept != null
                && accept.startsWith(MediaType.TEXT_HTML_VALUE)
                && !accept.startsWith("text/html, image/gif");
    }
}
