package dev.onceguard.client;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** A response that has been read to its end, and what it says about retrying. */
final class ReadResponse implements ClientHttpResponse {
    private static final JsonFactory JSON = new JsonFactory();
    private static final Set<Integer> TRANSIENT = Set.of(429, 502, 503, 504);
    private static final Set<String> NOTHING_STARTED =
            Set.of("store_unavailable", "upstream_unavailable", "too_many_tokens");

    /**
     * HttpURLConnection and Apache HttpClient pass off an answer that is cut inside its headers as a whole one. Both speak only
     * HTTP/1, in which a whole answer says how it ends.
     */
    private static final Set<String> TAKE_A_CUT_FOR_THE_END =
            Set.of("SimpleClientHttpResponse", "HttpComponentsClientHttpResponse");

    private final HttpStatusCode status;
    private final String statusText;
    private final HttpHeaders headers = new HttpHeaders();
    private final byte[] body;
    private final @Nullable String code;

    private ReadResponse(ClientHttpResponse response) throws IOException {
        status = response.getStatusCode();
        statusText = response.getStatusText();
        response.getHeaders().forEach(headers::put);
        body = response.getBody().readAllBytes();
        code = status.isError() ? member("code", JsonToken.VALUE_STRING::equals) : null;
    }

    /** The text of a member of its JSON body, if that is a text, a number or a flag. */
    @Nullable
    String member(String name) {
        return member(name, token -> token.isScalarValue() && token != JsonToken.VALUE_NULL);
    }

    private @Nullable String member(String wanted, Predicate<JsonToken> kind) {
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), body)) {
            String found = null;
            for (String name = json.nextToken() == JsonToken.START_OBJECT ? json.nextName() : null;
                    name != null;
                    name = json.nextName()) {
                found = kind.test(json.nextToken()) && name.equals(wanted) ? json.getString() : found;
                json.skipChildren();
            }
            return found;
        } catch (JacksonException notJson) {
            return null;
        }
    }

    /** RestClient reads a body after its interceptors have returned, when it is too late to retry. So it is read here. */
    static ReadResponse read(ClientHttpResponse response) throws IOException {
        try (response) {
            ReadResponse answer = new ReadResponse(response);
            if (answer.isCutShort(response.getClass().getSimpleName())) {
                throw new EOFException("The answer was cut short");
            }
            return answer;
        } catch (IOException | RuntimeException e) {
            // Whatever its type, this failure came after the request was sent.
            throw new IOException("The answer could not be read", e);
        }
    }

    /** The length of a decompressed body tells nothing. */
    private boolean isCutShort(String reader) {
        if (status.value() == 204 || status.value() == 304 || headers.getFirst(HttpHeaders.CONTENT_ENCODING) != null) {
            return false;
        }
        boolean saysHowItEnds = headers.getContentLength() >= 0
                || headers.getFirst(HttpHeaders.TRANSFER_ENCODING) != null
                || "close".equalsIgnoreCase(headers.getFirst(HttpHeaders.CONNECTION));
        return body.length < headers.getContentLength()
                || (body.length == 0 && !saysHowItEnds && TAKE_A_CUT_FOR_THE_END.contains(reader));
    }

    boolean saysOutcomeUnknown() {
        return "outcome_unknown".equals(code);
    }

    /** A replay would be the same however often it was asked for. */
    boolean asksForRetry() {
        return headers.getFirst("Idempotent-Replayed") == null
                && !isPending()
                && !"done".equals(outcome())
                && ((status.isError() && member("retryable", JsonToken.VALUE_TRUE::equals) != null)
                        || (code == null && TRANSIENT.contains(status.value())));
    }

    /** Whether it speaks for every earlier try too. Work that ends in a 5xx may not have come as far as they did. */
    boolean isLastWord() {
        return headers.getFirst("Idempotent-Replayed") != null
                || "done".equals(outcome())
                || (saysNothingStands() && !status.is5xxServerError());
    }

    boolean isPending() {
        return headers.getFirst("Idempotent-Pending") != null;
    }

    boolean saysNothingStands() {
        return "failed".equals(outcome());
    }

    boolean saysEffectMayStand() {
        return "unknown".equals(outcome());
    }

    private @Nullable String outcome() {
        return headers.getFirst("Idempotent-Outcome");
    }

    /** The work has ended, or the key is cancelled or another request's. No earlier try of this request changes that. */
    boolean speaksOfTheKey() {
        return "duplicate".equals(code) || "key_reused".equals(code);
    }

    /** Whether the request was turned down, and so has had no effect. */
    boolean isNo() {
        return saysNothingStands()
                || saysNothingStarted()
                || (status.is4xxClientError() && !"duplicate".equals(code) && !isPending());
    }

    /** Not so {@code in_progress}, nor a bare 502, 503 or 504, which a proxy may send after it passed the request on. */
    boolean saysNothingStarted() {
        return code == null ? status.value() == 429 : NOTHING_STARTED.contains(code);
    }

    /** Empty unless the header names a time still to come, so that a zero cannot make the client spin. */
    Optional<Duration> retryAfter() {
        return Optional.ofNullable(headers.getFirst(HttpHeaders.RETRY_AFTER))
                .map(ReadResponse::secondsOrDate)
                .filter(wait -> wait.compareTo(Duration.ZERO) > 0);
    }

    private static Duration secondsOrDate(String text) {
        if (text.matches("[0-9]{1,18}")) {
            return Duration.ofSeconds(Long.parseLong(text));
        }
        try {
            return Duration.between(Instant.now(), ZonedDateTime.parse(text, DateTimeFormatter.RFC_1123_DATE_TIME));
        } catch (DateTimeParseException neither) {
            return Duration.ZERO;
        }
    }

    @Override
    public HttpStatusCode getStatusCode() {
        return status;
    }

    @Override
    public String getStatusText() {
        return statusText;
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public ByteArrayInputStream getBody() {
        return new ByteArrayInputStream(body);
    }

    @Override
    public void close() {
        // The connection was given back when the body had been read.
    }
}
