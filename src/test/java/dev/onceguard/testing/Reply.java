package dev.onceguard.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.http.HttpResponse;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An HTTP response. */
public record Reply(HttpResponse<byte[]> response) {
    public int status() {
        return response.statusCode();
    }

    public String text() {
        return new String(response.body(), UTF_8);
    }

    public JsonNode json() {
        return JsonMapper.shared().readTree(response.body());
    }

    public String header(String name) {
        return response.headers().firstValue(name).orElse(null);
    }

    public boolean replayed() {
        return "true".equals(header("Idempotent-Replayed"));
    }

    /** The status, then the refusal's code or the word "replay": "201", "201 replay", "409 duplicate". */
    public String outcome() {
        boolean problem = String.valueOf(header("Content-Type")).startsWith("application/problem+json");
        return outcome(status(), problem ? text() : "", replayed());
    }

    public static String outcome(int status, String problem, boolean replayed) {
        // Read as text, because the examples on Boot 3.5 have no Jackson 3.
        Matcher code = Pattern.compile("\"code\":\"(\\w+)\"").matcher(problem);
        if (code.find()) {
            return status + " " + code.group(1);
        }
        return status + (replayed ? " replay" : "");
    }
}
