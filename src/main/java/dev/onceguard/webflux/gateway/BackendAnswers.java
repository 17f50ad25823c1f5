package dev.onceguard.webflux.gateway;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.record.Forwarded;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import dev.onceguard.webflux.Keeping;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;

/** How a backend's answer is judged, kept, and given again to one request. */
final class BackendAnswers implements Keeping {
    private static final int HEAD = 17;
    private static final List<String> USUAL_CREDENTIALS = List.of("Authorization", "Cookie", "X-Api-Key");
    private static final Pattern GZIP =
            Pattern.compile("(?i)(^|,)\\s*(x-)?gzip\\s*(,|$|;\\s*q=(?!0(\\.0*)?\\s*(,|$)))");

    private final RouteRule rule;
    private final HttpHeaders asked;
    private final Digest credentials;
    private volatile Forwarded forwarded;

    /** If not, only the backend knows who the caller is, and a replay skips its login. */
    private final boolean callerVerified;

    BackendAnswers(RouteRule rule, ServerHttpRequest request, boolean callerVerified, String origin) {
        this.rule = rule;
        this.asked = request.getHeaders();
        this.callerVerified = callerVerified;
        this.credentials = credentials(rule, asked);
        this.forwarded = new Forwarded(
                request.getMethod().name(), request.getPath().value(), callerVerified ? null : credentials, "", origin);
    }

    @Override
    public Forwarded forwarded() {
        return forwarded;
    }

    void backendDid(String what) {
        forwarded = forwarded.withBackend(what);
    }

    static boolean acceptsGzip(HttpHeaders asked) {
        return GZIP.matcher(String.join(",", PortableHeaders.values(asked, HttpHeaders.ACCEPT_ENCODING)))
                .find();
    }

    /**
     * Whose the request is. A key is the same whatever credentials come with it, since they may rotate between tries. A debounced
     * request has no key, so only its credentials keep it apart from another user's.
     */
    String caller(String name) {
        return callerVerified || !rule.policy().debounce() ? name : name + "," + credentials.text();
    }

    /** CORS is the backend's, which a replay does not ask. */
    @Override
    public boolean keepsHeader(String name) {
        return StoredResponse.keepsHeader(name) || StringUtils.startsWithIgnoreCase(name, "access-control-");
    }

    @Override
    public void beforeAnswer(Run run, int status, HttpHeaders headers) {
        backendDid(Integer.toString(status));
        if (headers.getFirst(OutcomeHeaders.PENDING) != null) {
            run.workEnded(WorkEnd.PENDING);
        } else if (status / 100 == 4 || rule.releaseFor().contains(status)) {
            run.workEnded(WorkEnd.REPORTED_FAILURE);
        } else {
            run.workEnded(status >= 200 && status < 400 ? WorkEnd.RETURNED : WorkEnd.HALF_DONE);
        }
    }

    @Override
    public Answer toStore(Answer response) {
        return forwarded.bound(response);
    }

    @Override
    public Replay toReplay(Answer stored) {
        byte[] bytes = stored.bytes();
        boolean bound = bytes.length > HEAD && bytes[0] == Forwarded.BOUND;
        int start = bound ? HEAD : 0;
        Replay replay = Replay.of(new ByteArrayInputStream(bytes, start, bytes.length - start));
        if (bound ? !MessageDigest.isEqual(Arrays.copyOfRange(bytes, 1, HEAD), credentials.bytes()) : !callerVerified) {
            // A redirect may have led to the login from which this request has its credentials. Then nothing ran.
            throw new IdempotencyException(
                    replay.head().status() / 100 == 3 ? RefusalCode.OUTCOME_UNKNOWN : RefusalCode.DUPLICATE);
        }
        return readable(replay);
    }

    /** The formula is a stored format. */
    static Digest credentials(RouteRule rule, HttpHeaders asked) {
        Digester digester = new Digester().text("credentials");
        for (String name : requireNonNullElse(rule.credentials(), USUAL_CREDENTIALS)) {
            int colon = name.indexOf(':');
            List<String> values = colon < 0
                    ? PortableHeaders.values(asked, name)
                    : cookies(asked, name.substring(colon + 1).strip());
            values.forEach(value -> digester.text(colon < 0 ? name.toLowerCase(Locale.ROOT) : "cookie")
                    .text(value));
        }
        return digester.finish();
    }

    /** Each cookie of that name, as name=value. A parser would drop one whose value it dislikes, and two users would then be one. */
    private static List<String> cookies(HttpHeaders asked, String name) {
        return PortableHeaders.values(asked, HttpHeaders.COOKIE).stream()
                .flatMap(header -> Stream.of(StringUtils.tokenizeToStringArray(header, ";")))
                .filter(cookie -> cookie.split("=", 2)[0].strip().equalsIgnoreCase(name))
                .toList();
    }

    private Replay readable(Replay replay) {
        StoredResponse head = replay.head();
        List<Map.Entry<String, String>> headers = new ArrayList<>(head.headers());
        if (acceptsGzip(asked)
                || !headers.removeIf(header -> header.getKey().equalsIgnoreCase(HttpHeaders.CONTENT_ENCODING)
                        && header.getValue().equalsIgnoreCase("gzip"))) {
            return replay;
        }
        try {
            return new Replay(
                    new StoredResponse(head.status(), head.kind(), headers), new GZIPInputStream(replay.body()), -1);
        } catch (IOException notGzip) {
            return replay;
        }
    }
}
