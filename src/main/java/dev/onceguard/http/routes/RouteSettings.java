package dev.onceguard.http.routes;

import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import lombok.With;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * One entry of {@code onceguard.routes}. What is left out has the default of the annotation's attribute with its name.
 *
 * @param type The business type.
 * @param paths Path patterns that the rule covers.
 * @param exclude Path patterns that it leaves out.
 * @param methods HTTP methods that it covers.
 * @param token Whether a request needs a token from the server instead of a key of its own.
 * @param debounce Instead of a key: how long the same caller's same request is refused.
 * @param required Whether a request without a key is refused.
 * @param onDuplicate What a repeat gets once the work is done.
 * @param message What in_progress and duplicate say.
 * @param onCrash What a repeat gets when the first try vanished.
 * @param noRetryFor Exceptions after which the effect is unknown.
 * @param retryFor Exceptions which say that the work had no effect, even after a commit or a timeout.
 * @param replayFor Error statuses whose response is kept and replayed.
 * @param waitFor How long a duplicate waits for the running try's answer.
 * @param retention How long the record is kept after the run.
 * @param transactional Whether the work and its record commit together.
 * @param releaseFor In a gateway: the backend's redirects and 5xx statuses that mean it had no effect.
 * @param credentials In a gateway: the headers that a replay must share with the first request, unless its caller is verified. Cookie:name stands for one cookie. By default they are Authorization, Cookie and X-Api-Key.
 * @param hosts In a gateway: the host names that it covers, in which * stands for any text. With none it covers all.
 * @param upstream In the stand-alone gateway: the backend for its hosts and paths, in place of onceguard.upstream.
 */
public record RouteSettings(
        @With @DefaultValue("") String type,
        @With @DefaultValue List<String> paths,
        @DefaultValue List<String> exclude,
        @DefaultValue({"POST", "PATCH"}) List<String> methods,
        @Nullable Boolean token,
        @Nullable String debounce,
        @Nullable Boolean required,
        @Nullable OnDuplicate onDuplicate,
        @Nullable String message,
        @Nullable OnCrash onCrash,
        @Nullable List<Class<?>> noRetryFor,
        @Nullable List<Class<?>> retryFor,
        @Nullable List<String> replayFor,
        @Nullable String waitFor,
        @Nullable String retention,
        @Nullable Boolean transactional,
        @DefaultValue List<String> releaseFor,
        @Nullable List<String> credentials,
        @DefaultValue List<String> hosts,
        @Nullable String upstream) {
    /** The business type of a gateway's rule that names none. */
    public static final String GATEWAY = "gateway";

    public RouteSettings inGateway() {
        return type.isEmpty() ? withType(GATEWAY) : this;
    }

    /** The attributes that are given, by the names of their properties. The type comes first. */
    Map<String, Object> attributes() {
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("type", type);
        all.put("token", token);
        all.put("required", required);
        all.put("on-duplicate", onDuplicate);
        all.put("message", message);
        all.put("on-crash", onCrash);
        all.put("no-retry-for", noRetryFor == null ? null : noRetryFor.toArray(Class<?>[]::new));
        all.put("retry-for", retryFor == null ? null : retryFor.toArray(Class<?>[]::new));
        all.put("replay-for", replayFor == null ? null : replayFor.toArray(String[]::new));
        all.put("wait-for", waitFor);
        all.put("retention", retention);
        all.put("debounce", debounce);
        all.put("transactional", transactional);
        all.values().removeIf(Objects::isNull);
        return all;
    }
}
