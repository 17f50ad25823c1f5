package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.budget.Buffer;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.store.Answer;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.lang.reflect.Proxy;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.util.Assert;

/**
 * Passes everything through, until a guarded handler starts. It then holds the response back, so that the record is
 * stored before the client sees anything, and a client that has gone cannot spoil the answer.
 */
final class BufferingResponseWrapper extends HeaderRecordingWrapper {
    private @Nullable HeldBody body;
    private @Nullable PrintWriter writer;
    private String writerCharset = "";
    private boolean streamTaken;
    private boolean redirect;
    private boolean errorPage;
    private @Nullable String errorMessage;

    BufferingResponseWrapper(HttpServletResponse response) {
        super(response);
    }

    /** Holds the body in the buffer. When that is full, it asks whether the body may flow. */
    void hold(Buffer buffer, BooleanSupplier mayFlow) {
        if (body == null) {
            body = new HeldBody(this, buffer, mayFlow);
            recordHeaders();
        } else {
            // The handler is called again, and what it has written so far stays, as it would in the container.
            body.askWhenFull(mayFlow);
        }
    }

    /** The stored form of what is held, or no answer if that is not the whole response. */
    Answer snapshot() {
        flushWriter();
        Buffer whole = body == null ? null : body.whole();
        if (whole == null || (errorPage && getStatus() < 400)) {
            // An error page that stands for a success cannot be given again.
            return Answer.NONE;
        }
        StoredResponse.Kind kind = redirect ? StoredResponse.Kind.REDIRECT : StoredResponse.Kind.WRITTEN;
        return new StoredResponse(getStatus(), errorPage ? StoredResponse.Kind.ERROR_PAGE : kind, handlerHeaders())
                .toAnswer(whole);
    }

    /** Sends what is held. It does not flush, so that the container can give a small body its length. */
    void send() throws IOException {
        flushWriter();
        mute(false);
        if (redirect) {
            redirect = false;
            super.sendRedirect(getHeader(HttpHeaders.LOCATION));
        } else if (body != null) {
            if (errorPage) {
                errorPage = false;
                body.discard();
                super.sendError(getStatus(), errorMessage);
            }
            body.flow();
        }
    }

    /** Forgets what is held, and passes everything through again. */
    void abandon() {
        if (body != null) {
            body.discard();
        }
        errorPage = false;
        streamTaken = false;
        body = null;
        writer = null;
        redirect = false;
        mute(false);
    }

    private boolean holding() {
        return body != null && body.isHeld();
    }

    private void flushWriter() {
        if (writer != null) {
            writer.flush();
        }
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        flushWriter();
        streamTaken = body != null;
        return body == null ? super.getOutputStream() : body;
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        if (body == null) {
            return super.getWriter();
        }
        if (writer == null) {
            Assert.state(!streamTaken, "getOutputStream() has already been called for this response");
            writerCharset = getCharacterEncoding();
            writer = new PrintWriter(new OutputStreamWriter(body, writerCharset));
            setContentType(getContentType());
        }
        return writer;
    }

    /** As in the container, a writer fixes the charset. */
    @Override
    public void setContentType(@Nullable String type) {
        super.setContentType(type);
        if (writer != null && !isMuted()) {
            setCharacterEncoding(writerCharset);
        }
    }

    @Override
    public void flushBuffer() throws IOException {
        flushWriter();
        if (!holding()) {
            super.flushBuffer();
        }
    }

    /** As in the container, a redirect and an error page are final. */
    @Override
    public boolean isCommitted() {
        return isMuted() || super.isCommitted();
    }

    /** Every forward starts with this, whatever dispatcher makes it. */
    @Override
    public void resetBuffer() {
        if (holding()) {
            hideBeneath(this);
        }
        discard();
    }

    /**
     * When a forward ends, Tomcat looks beneath all wrappers for its own response and shuts it, which would lose a body that
     * is still held: a JSP's page, for one. It leaves alone a response that it does not recognise.
     */
    private static void hideBeneath(ServletResponseWrapper wrapper) {
        ServletResponse inner = wrapper.getResponse();
        if (inner instanceof ServletResponseWrapper next) {
            hideBeneath(next);
        } else if (!Proxy.isProxyClass(inner.getClass())) {
            wrapper.setResponse((ServletResponse) Proxy.newProxyInstance(
                    BufferingResponseWrapper.class.getClassLoader(),
                    new Class<?>[] {HttpServletResponse.class},
                    (proxy, method, arguments) -> AopUtils.invokeJoinpointUsingReflection(inner, method, arguments)));
        }
    }

    private void discard() {
        flushWriter();
        if (body != null) {
            body.discard();
        }
        super.resetBuffer();
    }

    @Override
    public void reset() {
        discard();
        streamTaken = false;
        writer = null;
        redirect = false;
        super.reset();
    }

    @Override
    public void sendError(int status) throws IOException {
        sendError(status, null);
    }

    /** The container would render its page whatever follows, so this is held too. */
    @Override
    public void sendError(int status, @Nullable String message) throws IOException {
        if (isMuted()) {
            return;
        }
        if (body == null || !body.isHeld()) {
            super.sendError(status, message);
            return;
        }
        // Its message stands in for the body, to which nothing more is added.
        discard();
        requireNonNull(body.whole()).append(requireNonNullElse(message, "").getBytes(UTF_8));
        setStatus(status);
        errorPage = true;
        errorMessage = message;
        mute(true);
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        if (holding()) {
            holdRedirect(location, SC_FOUND, true);
        } else {
            super.sendRedirect(location);
        }
    }

    @Override
    public void sendRedirect(String location, int status) throws IOException {
        sendRedirect(location, status, true);
    }

    @Override
    public void sendRedirect(String location, boolean clearBuffer) throws IOException {
        sendRedirect(location, SC_FOUND, clearBuffer);
    }

    @Override
    public void sendRedirect(String location, int status, boolean clearBuffer) throws IOException {
        if (holding()) {
            holdRedirect(location, status, clearBuffer);
        } else {
            super.sendRedirect(location, status, clearBuffer);
        }
    }

    /** As in the container, nothing changes a response after its redirect. */
    private void holdRedirect(String location, int status, boolean clearBuffer) {
        if (clearBuffer) {
            discard();
        }
        flushWriter();
        setStatus(status);
        setHeader(HttpHeaders.LOCATION, location);
        redirect = status == SC_FOUND && clearBuffer;
        mute(true);
    }

    /** A session id in a link would be stored, and replayed to another session. */
    @Override
    public String encodeURL(String url) {
        return holding() ? url : super.encodeURL(url);
    }

    @Override
    public String encodeRedirectURL(String url) {
        return holding() ? url : super.encodeRedirectURL(url);
    }
}
