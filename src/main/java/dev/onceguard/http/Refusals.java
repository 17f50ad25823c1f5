package dev.onceguard.http;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ProblemDetail;

/** A refusal's status, and its RFC 9457 problem. */
public final class Refusals {

    private static final String CANCELLED = Operations.State.CANCELLED.code();
    private static final String BUNDLE = "dev.onceguard.http.refusals";
    // English, and the languages of the bundle.
    private static final List<Locale> LANGUAGES = List.of(Locale.ENGLISH, Locale.CHINESE);

    private Refusals() {}

    public static int status(RefusalCode code) {
        return switch (code) {
            case KEY_MISSING, KEY_INVALID, BUSINESS_TYPE_UNKNOWN, TOKEN_INVALID -> 400;
            case IN_PROGRESS, DUPLICATE, OUTCOME_UNKNOWN -> 409;
            case REQUEST_TOO_LARGE -> 413;
            case KEY_REUSED -> 422;
            case TOO_MANY_TOKENS -> 429;
            case STORE_UNAVAILABLE -> 503;
        };
    }

    static ProblemDetail problem(IdempotencyException refusal, @Nullable String acceptLanguage) {
        RefusalCode code = refusal.code();
        ProblemDetail problem = ProblemDetail.forStatus(status(code));
        String english = refusal.cancelled() ? String.valueOf(refusal.getMessage()) : code.description();
        problem.setDetail(String.valueOf(refusal.getMessage())
                .replace(
                        english,
                        translated(refusal.cancelled() ? CANCELLED : code.code(), english, accepted(acceptLanguage))));
        problem.setProperty("code", code.code());
        problem.setProperty("retryable", refusal.retryable());
        if (refusal.cancelled()) {
            problem.setProperty("state", CANCELLED);
        }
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

    /** The languages that the client accepts, best first. Some clients write a locale as zh_CN. */
    private static List<Locale> accepted(@Nullable String acceptLanguage) {
        try {
            return acceptLanguage == null
                    ? List.of()
                    : Locale.LanguageRange.parse(acceptLanguage.replace('_', '-')).stream()
                            .filter(range -> range.getWeight() > 0)
                            .map(range -> Locale.forLanguageTag(range.getRange()))
                            .toList();
        } catch (IllegalArgumentException malformed) {
            return List.of();
        }
    }

    private static String translated(String name, String english, List<Locale> accepted) {
        Locale language = accepted.stream()
                .map(locale -> Locale.forLanguageTag(locale.getLanguage()))
                .filter(LANGUAGES::contains)
                .findFirst()
                .orElse(Locale.ENGLISH);
        return language.equals(Locale.ENGLISH)
                ? english
                : ResourceBundle.getBundle(BUNDLE, language).getString(name);
    }
}
