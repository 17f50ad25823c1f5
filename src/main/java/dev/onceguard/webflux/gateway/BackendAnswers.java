package dev.onceguard.webflux.gateway;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.core.Run;
import dev.onceguard.core.WorkEnd;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import dev.onceguard.webflux.Keeping;
import dev.onceguard.webflux.Replay;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import lombok.RequiredArgsConstructor;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/** How a backend's answer is judged, kept, and given again to one request. */
@RequiredArgsConstructor
final class BackendAnswers implements Keeping {
    /** The first byte of an answer that is bound to credentials. Their digest and the response follow. */
    private static final byte BOUND = 'c';

    private static final int HEAD = 17;
    private static final Pattern GZIP =
            Pattern.compile("(?i)(^|,)\\s*(x-)?gzip\\s*(,|$|;\\s*q=(?!0(\\.0*)?\\s*(,|$)))");

    private final RouteRule rule;
    private final HttpHeaders asked;

    /** If not, only the backend knows who the caller is, and a replay skips its login. */
    private final boolean callerVerified;

    static boolean acceptsGzip(HttpHeaders asked) {
        return GZIP.matcher(String.join(",", PortableHeaders.values(asked, HttpHeaders.ACCEPT_ENCODING)))
                .find();
    }

    /**
     * Whose the request is. A key is the same whatever credentials come with it, since they may rotate between tries. A debounced
     * request has no key, so only its credentials keep it apart from another user's.
     */
    String caller(String name) {
        return callerVerified || !rule.policy().debounce()
                ? name
                : name + "," + credentials().text();
    }

    /** CORS is the backend's, which a replay does not ask. */
    @Override
    public boolean keepsHeader(String name) {
        return StoredResponse.keepsHeader(name) || StringUtils.startsWithIgnoreCase(name, "access-control-");
    }

    @Override
    public void beforeAnswer(Run run, int status) {
        if (status / 100 == 4 || rule.releaseFor().contains(status)) {
            run.workEnded(WorkEnd.REPORTED_FAILURE);
        } else {
            run.workEnded(status >= 200 && status < 400 ? WorkEnd.RETURNED : WorkEnd.HALF_DONE);
        }
    }

    @Override
    public Answer toStore(Answer response) {
        return callerVerified || !response.isPresent()
                ? response
                : new Answer(ByteBuffer.allocate(HEAD + response.bytes().length)
                        .put(BOUND)
                        .put(credentials().bytes())
                        .put(response.bytes())
                        .array());
    }

    @Override
    public Replay toReplay(Answer stored) {
        byte[] bytes = stored.bytes();
        boolean bound = bytes.length > HEAD && bytes[0] == BOUND;
        if (bound
                ? !MessageDigest.isEqual(
                        Arrays.copyOfRange(bytes, 1, HEAD), credentials().bytes())
                : !callerVerified) {
            throw new IdempotencyException(RefusalCode.DUPLICATE);
        }
        int start = bound ? HEAD : 0;
        return readable(Replay.of(new ByteArrayInputStream(bytes, start, bytes.length - start)));
    }

    /** The formula is a stored format. */
    private Digest credentials() {
        Digester digester = new Digester().text("credentials");
        for (String name : rule.credentials()) {
            PortableHeaders.values(asked, name).forEach(value -> digester.text(name.toLowerCase(Locale.ROOT))
                    .text(value));
        }
        return digester.finish();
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
