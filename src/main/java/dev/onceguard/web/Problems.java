package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayOutputStream;
import java.util.Collections;
import java.util.Locale;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** A refusal as an RFC 9457 problem. */
final class Problems {
    private static final JsonFactory JSON = new JsonFactory();

    private Problems() {}

    static int status(RefusalCode code) {
        return switch (code) {
            case KEY_MISSING, KEY_INVALID, BUSINESS_TYPE_UNKNOWN, TOKEN_INVALID -> 400;
            case IN_PROGRESS, DUPLICATE, OUTCOME_UNKNOWN -> 409;
            case REQUEST_TOO_LARGE -> 413;
            case KEY_REUSED -> 422;
            case TOO_MANY_TOKENS -> 429;
            case STORE_UNAVAILABLE -> 503;
        };
    }

    static ProblemDetail of(IdempotencyException refusal, HttpServletRequest request) {
        RefusalCode code = refusal.code();
        ProblemDetail problem = ProblemDetail.forStatus(status(code));
        boolean ownWords = !code.description().equals(refusal.getMessage());
        problem.setDetail(ownWords || !prefersChinese(request) ? refusal.getMessage() : chinese(code));
        problem.setProperty("code", code.code());
        problem.setProperty("retryable", refusal.retryable());
        return problem;
    }

    /** Written here so that the application's naming rules and converters cannot change the members. */
    static byte[] json(IdempotencyException refusal, ProblemDetail problem) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
            json.writeStartObject()
                    .writeStringProperty("title", problem.getTitle())
                    .writeNumberProperty("status", problem.getStatus())
                    .writeStringProperty("detail", problem.getDetail())
                    .writeStringProperty("code", refusal.code().code())
                    .writeBooleanProperty("retryable", refusal.retryable())
                    .writeEndObject();
        }
        return bytes.toByteArray();
    }

    private static boolean prefersChinese(HttpServletRequest request) {
        // Without the header, the container would offer the server's own locale.
        return request.getHeader(HttpHeaders.ACCEPT_LANGUAGE) != null
                && Collections.list(request.getLocales()).stream()
                        .map(Locale::getLanguage)
                        .filter(language -> language.equals("zh") || language.equals("en"))
                        .limit(1)
                        .anyMatch("zh"::equals);
    }

    private static String chinese(RefusalCode code) {
        return switch (code) {
            case KEY_MISSING -> "Token不能为空，请提供幂等键或Token。";
            case KEY_INVALID -> "幂等键或Token格式错误、过长，或同时提供了两个不同的值。";
            case BUSINESS_TYPE_UNKNOWN -> "业务类型错误：未提供或不存在。";
            case TOKEN_INVALID -> "Token无效或已过期，请先生成token。";
            case IN_PROGRESS -> "请求正在处理中，请勿重复提交。";
            case DUPLICATE -> "该请求已提交过，请勿重复提交。";
            case OUTCOME_UNKNOWN -> "无法确认首次提交是否已生效，因此不会再次执行。";
            case REQUEST_TOO_LARGE -> "请求体过大或嵌套过深。";
            case KEY_REUSED -> "该幂等键已用于另一个不同的请求。";
            case TOO_MANY_TOKENS -> "Token申请过于频繁，请稍后重试。";
            case STORE_UNAVAILABLE -> "幂等存储暂时不可用，请稍后使用同一个幂等键重试。";
        };
    }
}
