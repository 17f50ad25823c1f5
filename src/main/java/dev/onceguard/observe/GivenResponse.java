package dev.onceguard.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorEndpoint.ResponseFormat;
import dev.onceguard.store.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.Assert;

/** The response that an operator gives for a gateway's run, as it was typed. An IllegalArgumentException names a slip. */
record GivenResponse(
        String status,
        @Nullable String contentType,
        @Nullable String location,
        @Nullable String body) {
    /** The origin, unless it is empty, may read it. CORS is otherwise the backend's, which has not answered. */
    Answer toAnswer(JsonValues json, ResponseFormat format, String origin) {
        Assert.isTrue(
                status.strip().matches("(?!206|304)[2-5]\\d\\d"),
                "status must be from 200 to 599, and neither 206 nor 304");
        List<Map.Entry<String, String>> headers = new ArrayList<>();
        if (body != null) {
            String type = header("contentType", requireNonNullElse(contentType, MediaType.APPLICATION_JSON_VALUE));
            if (MediaType.parseMediaType(type).getSubtype().endsWith("json")) {
                json.given(body);
            }
            headers.add(Map.entry(HttpHeaders.CONTENT_TYPE, type));
        }
        if (location != null) {
            headers.add(Map.entry(HttpHeaders.LOCATION, header("location", location)));
        }
        if (!origin.isEmpty()) {
            headers.add(Map.entry(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, origin));
            headers.add(Map.entry(HttpHeaders.ACCESS_CONTROL_ALLOW_CREDENTIALS, "true"));
            headers.add(Map.entry(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, HttpHeaders.LOCATION));
        }
        return format.of(
                Integer.parseInt(status.strip()),
                headers,
                requireNonNullElse(body, "").getBytes(UTF_8));
    }

    private static String header(String name, String value) {
        Assert.isTrue(value.strip().matches("[ -~]{1,4000}"), () -> name + " must be one line of ASCII");
        return value.strip();
    }
}
