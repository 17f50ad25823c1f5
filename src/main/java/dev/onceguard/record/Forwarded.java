package dev.onceguard.record;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import java.nio.ByteBuffer;
import java.util.Base64;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * What a gateway has sent to its backend, as the record of a run that has not ended keeps it for an operator.
 *
 * @param path without its query, in printable ASCII
 * @param credentials the digest that a replay must share with the request, or null if its caller is verified
 * @param backend a status, {@code hang_up} or {@code timeout}. It is empty until the run has ended in doubt
 * @param origin that of the page which may read an answer that an operator gives, or empty
 */
public record Forwarded(
        String method,
        String path,
        @Nullable Digest credentials,
        @With String backend,
        String origin) {
    /** The first byte of an answer that is bound to credentials. Their digest and the response follow. */
    public static final byte BOUND = 'c';

    private static final int LONGEST_PATH = 300;

    public Forwarded {
        path = path.length() > LONGEST_PATH ? path.substring(0, LONGEST_PATH - 3) + "..." : path;
        origin = origin.length() > LONGEST_PATH ? "" : origin;
    }

    /** The stored form, which docs/formats.md describes. */
    String text() {
        return String.join("\n", method, path, credentials == null ? "" : credentials.text(), backend, origin);
    }

    /** Returns null if it is empty or damaged. */
    public static @Nullable Forwarded read(String stored) {
        String[] lines = stored.split("\n", -1);
        if (lines.length < 4 || !lines[2].matches("([\\w-]{22})?")) {
            return null;
        }
        Digest credentials = lines[2].isEmpty()
                ? null
                : Digest.read(ByteBuffer.wrap(Base64.getUrlDecoder().decode(lines[2])));
        return new Forwarded(lines[0], lines[1], credentials, lines[3], lines.length > 4 ? lines[4] : "");
    }

    /** The answer that gives this response to the same credentials alone. */
    public Answer bound(Answer response) {
        if (credentials == null || !response.isPresent()) {
            return response;
        }
        byte[] digest = credentials.bytes();
        return new Answer(ByteBuffer.allocate(1 + digest.length + response.bytes().length)
                .put(BOUND)
                .put(digest)
                .put(response.bytes())
                .array());
    }

    @Override
    public String toString() {
        return "Forwarded[" + method + "]";
    }
}
