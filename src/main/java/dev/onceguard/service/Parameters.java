package dev.onceguard.service;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.ErrorResponseException;

/** Reads bounded query parameters. A bad one is a 400 that names it and never repeats its text. */
@RequiredArgsConstructor
public final class Parameters {
    private final HttpServletRequest request;

    public int number(String name, int absent, int least, int most) {
        String text = request.getParameter(name);
        if (text == null) {
            return absent;
        }
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) < least || Integer.parseInt(text) > most) {
            throw invalid(name, "must be a whole number from " + least + " to " + most);
        }
        return Integer.parseInt(text);
    }

    public int workMillis() {
        return number("workMillis", 1000, 0, 10_000);
    }

    boolean flag(String name) {
        String text = requireNonNullElse(request.getParameter(name), "false");
        if (!text.equals("true") && !text.equals("false")) {
            throw invalid(name, "must be true or false");
        }
        return text.equals("true");
    }

    /** The token from wherever it travels, quoted or bare, plain or percent-encoded; null if there is none. */
    @Nullable
    String token() {
        List<String> tokens = Stream.of(
                        Arrays.asList(requireNonNullElse(request.getParameterValues("token"), new String[0])),
                        Collections.list(request.getHeaders("token")),
                        Collections.list(request.getHeaders("Idempotency-Key")))
                .flatMap(List::stream)
                .map(token -> token.replaceFirst("^\"(.*)\"$", "$1").replaceFirst("%3[Aa]", ":"))
                .filter(token -> !token.isBlank())
                .distinct()
                .toList();
        if (tokens.size() > 1) {
            throw new IdempotencyException(RefusalCode.KEY_INVALID);
        }
        return tokens.isEmpty() ? null : tokens.get(0);
    }

    public static ErrorResponseException invalid(String name, String rule) {
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, name + " " + rule);
        problem.setProperty("code", "parameter_invalid");
        problem.setProperty("parameter", name);
        problem.setProperty("retryable", false);
        return new ErrorResponseException(HttpStatus.BAD_REQUEST, problem, null);
    }
}
