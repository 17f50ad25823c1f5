package dev.onceguard.gateway;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import reactor.netty.http.server.HttpServerRequest;

/**
 * Puts a request's head into the form that the server takes. Spring refuses a target that {@code java.net.URI} cannot parse. So it is given an
 * escaped one, and the backend the original.
 */
final class RawTargets extends ChannelInboundHandlerAdapter {
    /** Each character is one byte. A control character stays as it is, and is refused: some backends would skip it. */
    private static final Pattern UNESCAPED = Pattern.compile("[\\x80-\\xff\"<>\\\\^`{|}\\[\\]]|%(?!\\p{XDigit}{2})");

    private static final Pattern AUTHORITY = Pattern.compile("(?i:https?)://(?:[^/?#]*@)?([^/?#]*)");

    /** No rule sees a fragment, so no backend may. */
    private static final Pattern NOT_SENT = Pattern.compile("^(?i:https?)://[^/?#]*|#.*", Pattern.DOTALL);

    /** A request's headers are all that the server hands on unchanged, and a client cannot forge their class. */
    private static final class WithOriginal extends DefaultHttpHeaders {
        private final String target;

        WithOriginal(String target) {
            this.target = target;
        }
    }

    /** The path and the query as the client wrote them. */
    static String of(HttpServerRequest request) {
        String sent = request.requestHeaders() instanceof WithOriginal original ? original.target : request.uri();
        String target = NOT_SENT.matcher(sent).replaceAll("");
        return target.startsWith("/") || target.equals("*") ? target : "/" + target;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (!(message instanceof HttpRequest request && request.decoderResult().isSuccess())) {
            context.fireChannelRead(message);
            return;
        }
        Matcher absolute = AUTHORITY.matcher(request.uri());
        if (absolute.lookingAt()) {
            // RFC 9112, section 3.2.2: the target's host counts, and not the header.
            request.headers().set("Host", absolute.group(1));
        }
        if (request.headers().containsValue(HttpHeaderNames.UPGRADE, "h2c", true)
                && (HttpUtil.isTransferEncodingChunked(request) || HttpUtil.getContentLength(request, 0L) > 0)) {
            // A server that speaks HTTP/2 would refuse this offer for its body. It is free to ignore it.
            request.headers().remove(HttpHeaderNames.UPGRADE);
        }
        context.fireChannelRead(UNESCAPED.matcher(request.uri()).find() ? escaped(request) : request);
    }

    private static HttpRequest escaped(HttpRequest request) {
        String target = UNESCAPED
                .matcher(request.uri())
                .replaceAll(found ->
                        "%" + Integer.toHexString(found.group().charAt(0)).toUpperCase(Locale.ROOT));
        return new DefaultHttpRequest(
                request.protocolVersion(),
                request.method(),
                target,
                new WithOriginal(request.uri()).set(request.headers()));
    }
}
