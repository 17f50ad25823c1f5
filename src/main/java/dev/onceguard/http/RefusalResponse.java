package dev.onceguard.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ResourceBundle;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** The whole response to a refusal. An adapter only sends it. */
public record RefusalResponse(
        String code,
        int status,
        HttpHeaders headers,
        @Nullable Body body) {
    private static final String CANCELLED = Operations.State.CANCELLED.code();
    private static final String BUNDLE = "dev.onceguard.http.refusals";
    // English, and the languages of the bundle.
    private static final List<Locale> LANGUAGES = List.of(Locale.ENGLISH, Locale.CHINESE);

    /** What follows the headers. */
    public sealed interface Body {}

    /** An RFC 9457 problem. */
    @SuppressWarnings("ArrayRecordComponent") // It is only ever written out.
    public record Problem(byte[] json) implements Body {}

    /** The server renders the application's error page, with this message. */
    public record ErrorPage(@Nullable String message) implements Body {}

    /** The application's own, which its converters write. */
    public record Rendered(Object value, MediaType type) implements Body {}

    public static int statusOf(RefusalCode code) {
        return switch (code) {
            case KEY_MISSING, KEY_INVALID, BUSINESS_TYPE_UNKNOWN, TOKEN_INVALID -> 400;
            case IN_PROGRESS, DUPLICATE, OUTCOME_UNKNOWN -> 409;
            case REQUEST_TOO_LARGE -> 413;
            case KEY_REUSED -> 422;
            case TOO_MANY_TOKENS -> 429;
            case STORE_UNAVAILABLE -> 503;
        };
    }

    /** The first function gives a header of the request. The second is the application's renderer, if it has one. */
    public static RefusalResponse of(
            IdempotencyException refusal,
            int status,
            Function<String, @Nullable String> asked,
            @Nullable Function<ProblemDetail, ResponseEntity<?>> renderer) {
        String code = refusal.code().code();
        String detail = detail(refusal, asked.apply(HttpHeaders.ACCEPT_LANGUAGE));
        ProblemDetail problem = problem(status, code, detail, refusal.retryable());
        if (refusal.cancelled()) {
            problem.setProperty("state", CANCELLED);
        }
        HttpHeaders headers = headers(refusal.retryAfter());
        if (renderer != null) {
            return rendered(code, renderer.apply(problem), headers);
        }
        return wantsErrorPage(asked.apply(HttpHeaders.ACCEPT))
                ? new RefusalResponse(code, status, headers, new ErrorPage(detail))
                : written(code, problem, headers);
    }

    /** For a 503 that has no {@code RefusalCode}, and may be retried in a second. */
    public static RefusalResponse unavailable(String code, String detail) {
        return written(code, problem(503, code, detail, true), headers(Optional.of(Duration.ofSeconds(1))));
    }

    static ProblemDetail problem(int status, String code, String detail, boolean retryable) {
        ProblemDetail problem = ProblemDetail.forStatus(status);
        problem.setDetail(detail);
        problem.setProperty("code", code);
        problem.setProperty("retryable", retryable);
        return problem;
    }

    /** Written here so that the application's naming rules and converters cannot change the members. */
    static byte[] json(ProblemDetail problem) {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        members.put("title", problem.getTitle());
        members.put("status", problem.getStatus());
        // As in Boot's own errors. Stripe's SDK takes a body without it for a success, whatever the status.
        members.put("error", problem.getTitle());
        members.put("detail", problem.getDetail());
        members.putAll(requireNonNull(problem.getProperties()));
        return FlatJson.of(members);
    }

    private static RefusalResponse written(String code, ProblemDetail problem, HttpHeaders headers) {
        byte[] json = json(problem);
        headers.setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        headers.setContentLength(json.length);
        return new RefusalResponse(code, problem.getStatus(), headers, new Problem(json));
    }

    private static RefusalResponse rendered(String code, ResponseEntity<?> entity, HttpHeaders headers) {
        entity.getHeaders().forEach(headers::addAll);
        Object value = entity.getBody();
        MediaType type = requireNonNullElse(headers.getContentType(), MediaType.APPLICATION_JSON);
        return new RefusalResponse(
                code, entity.getStatusCode().value(), headers, value == null ? null : new Rendered(value, type));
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

    /** The refusal's message, with Onceguard's own words in the client's language. */
    private static String detail(IdempotencyException refusal, @Nullable String acceptLanguage) {
        String message = String.valueOf(refusal.getMessage());
        Locale language = language(acceptLanguage);
        if (language.equals(Locale.ENGLISH)) {
            return message;
        }
        ResourceBundle texts = ResourceBundle.getBundle(BUNDLE, language);
        RefusalCode code = refusal.code();
        return refusal.cancelled()
                ? texts.getString(CANCELLED)
                : message.replace(code.description(), texts.getString(code.code()));
    }

    /** The one of ours that the client likes best. Some clients write a locale as zh_CN. */
    private static Locale language(@Nullable String acceptLanguage) {
        if (acceptLanguage == null) {
            return Locale.ENGLISH;
        }
        try {
            return Locale.LanguageRange.parse(acceptLanguage.replace('_', '-')).stream()
                    .filter(range -> range.getWeight() > 0)
                    .map(range -> Locale.forLanguageTag(range.getRange()).getLanguage())
                    .map(Locale::forLanguageTag)
                    .filter(LANGUAGES::contains)
                    .findFirst()
                    .orElse(Locale.ENGLISH);
        } catch (IllegalArgumentException malformed) {
            return Locale.ENGLISH;
        }
    }
}
