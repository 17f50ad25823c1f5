package dev.onceguard.web;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.budget.Buffer;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StreamUtils;
import org.springframework.web.util.WebUtils;

/** Lets the guard read a request's body, and gives the application the stream that it would have had without that. */
final class RereadableRequestWrapper extends HttpServletRequestWrapper {
    private final Buffer memory;
    private @Nullable KeptBody body;
    private @Nullable BufferedReader reader;

    /** Set once the guard has no use for a body that nobody has opened, or the application's own wrapper can repeat it. */
    private boolean passing;

    RereadableRequestWrapper(HttpServletRequest request, Buffer memory) {
        super(request);
        this.memory = memory;
    }

    boolean isOpened() {
        return body != null;
    }

    /** Returns null if the request has a body of which nothing is left to read. */
    @Nullable
    Buffer readAll() throws IOException {
        // After a forward from another guarded handler, that one's wrapper has the body.
        RereadableRequestWrapper outer = WebUtils.getNativeRequest(getRequest(), RereadableRequestWrapper.class);
        if (outer != null && outer.body != null && outer.body.isReadAhead()) {
            return outer.readAll();
        }
        KeptBody kept;
        try {
            kept = open();
        } catch (IllegalStateException takenAsReader) {
            return getContentLengthLong() == 0 ? memory : null;
        }
        boolean first = !kept.isReadAhead();
        Buffer bytes = kept.readAhead(getContentLengthLong());
        if (bytes.size() == 0) {
            return getContentLengthLong() > 0 || (kept.wasFinished && getHeader(HttpHeaders.TRANSFER_ENCODING) != null)
                    ? null
                    : bytes;
        }
        passing |= first && drainsAnything(super.getInputStream());
        return bytes;
    }

    /** Reads to the end, where a stream that starts again by itself does so. The usual empty one costs no buffer. */
    private static boolean drainsAnything(InputStream stream) throws IOException {
        if (stream.read() < 0) {
            return false;
        }
        StreamUtils.drain(stream);
        return true;
    }

    /** The guard has read all that it wants. */
    void leave() {
        if (body == null) {
            passing = true;
        } else {
            body.stopNoting();
        }
    }

    private KeptBody open() throws IOException {
        if (body == null) {
            body = new KeptBody(super.getInputStream(), memory);
        }
        return body;
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        return isOurs() ? open() : super.getInputStream();
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (!isOurs()) {
            return super.getReader();
        }
        if (reader == null) {
            reader = new BufferedReader(new InputStreamReader(
                    open(), requireNonNullElse(getCharacterEncoding(), WebUtils.DEFAULT_CHARACTER_ENCODING)));
        }
        return reader;
    }

    /** A wrapper of the application's that gives a new stream each time keeps doing so. */
    private boolean isOurs() throws IOException {
        return !passing && (body == null || body.isReadAhead() || body.source.equals(super.getInputStream()));
    }
}
