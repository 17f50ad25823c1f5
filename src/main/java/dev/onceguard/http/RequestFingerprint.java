package dev.onceguard.http;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.Admission.Fingerprint;
import dev.onceguard.method.json.JsonDigest;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;
import org.springframework.http.MediaType;

/** Says whether two requests are the same: their method, path, parameters and body. The formula is a stored format. */
final class RequestFingerprint {
    private static final Comparator<IncomingRequest.Part> FILES_FIRST_BY_NAME = Comparator.comparing(
                    (IncomingRequest.Part part) -> part.fileName() == null)
            .thenComparing(IncomingRequest.Part::name);

    private final int sizeLimit;
    /** Digesting JSON can take four times its size, so only this many kilobytes of it are digested at once. */
    private final int mostJson;

    private final Semaphore json;

    RequestFingerprint(HttpSettings settings) {
        sizeLimit = settings.requestSize();
        mostJson = (int) Math.min(settings.bufferSize() / 8 / 1024 + 1, Integer.MAX_VALUE);
        json = new Semaphore(mostJson, true);
    }

    /** The token's parameter is left out, as where a token travels does not count. */
    Fingerprint of(IncomingRequest request, @Nullable String tokenParameter) throws IOException {
        String type = IncomingRequest.mediaType(request.contentType());
        boolean multipart = request.isMultipart();
        if (!multipart && request.contentLength() > sizeLimit) {
            throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
        }
        // Parameters come before the body, because a servlet container parses a form only while its body is unread.
        Map<String, String[]> parameters = new TreeMap<>(request.parameters());
        List<String> ignored = new ArrayList<>();
        if (tokenParameter != null) {
            ignored.add(tokenParameter);
        }
        if (multipart || type.equals(MediaType.APPLICATION_FORM_URLENCODED_VALUE)) {
            ignored.add(request.csrfParameter());
        }
        ignored.forEach(parameters::remove);

        boolean whole = true;
        Digester digester = new Digester().text(request.method()).text(request.path());
        if (multipart) {
            for (IncomingRequest.Part part :
                    request.parts().stream().sorted(FILES_FIRST_BY_NAME).toList()) {
                if (part.fileName() != null) {
                    digester.tag('F').text(part.name()).text(part.fileName()).digest(content(part));
                } else if (!ignored.contains(part.name())) {
                    digester.tag('T').text(part.name()).digest(content(part));
                }
            }
        } else {
            IncomingRequest.Body seen = request.body();
            whole = seen != null;
            IncomingRequest.Body body = requireNonNullElse(seen, IncomingRequest.Body.EMPTY);
            digester.tag('B').digest(content(type, body.size(), body.content()));
        }
        parameters.forEach((name, values) -> {
            for (String value : values) {
                digester.tag('P').text(name).text(value);
            }
        });
        return new Fingerprint(digester.finish(), whole);
    }

    private Digest content(IncomingRequest.Part part) throws IOException {
        return content(IncomingRequest.mediaType(part.contentType()), part.size(), part.content());
    }

    private Digest content(String type, long size, InputStreamSource source) throws IOException {
        Digest digest = isJson(type) && size <= sizeLimit ? json(size, source) : null;
        if (digest != null) {
            return digest;
        }
        try (InputStream bytes = source.getInputStream()) {
            return new Digester().tag('#').rest(bytes).finish();
        }
    }

    /** The bytes have all arrived, so those that wait here wait only for a processor. */
    private @Nullable Digest json(long size, InputStreamSource source) throws IOException {
        int kilobytes = size <= BufferBudget.SMALL ? 0 : (int) Math.min(size / 1024, mostJson);
        if (kilobytes > 0) {
            json.acquireUninterruptibly(kilobytes);
        }
        try (InputStream bytes = source.getInputStream()) {
            return JsonDigest.of(bytes);
        } finally {
            if (kilobytes > 0) {
                json.release(kilobytes);
            }
        }
    }

    private static boolean isJson(String type) {
        return type.equals(MediaType.APPLICATION_JSON_VALUE) || type.endsWith("+json");
    }
}
