package dev.onceguard.webflux;

import dev.onceguard.http.PortableHeaders;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.SslInfo;
import org.springframework.util.MultiValueMap;

/**
 * What a request said when it arrived. A Servlet container reuses a request for another caller once it is answered, and Spring
 * reads from it only when asked. Guarded work may outlive its request, and must not read the next one.
 */
public final class RequestCopy extends ServerHttpRequestDecorator {
    private final HttpHeaders headers;
    private final MultiValueMap<String, HttpCookie> cookies;
    private final @Nullable InetSocketAddress remoteAddress;
    private final @Nullable InetSocketAddress localAddress;
    private final @Nullable SslInfo sslInfo;
    private final String id;

    private RequestCopy(ServerHttpRequest request) {
        super(request);
        headers = HttpHeaders.readOnlyHttpHeaders(PortableHeaders.copy(request.getHeaders(), new HttpHeaders()));
        cookies = request.getCookies();
        remoteAddress = request.getRemoteAddress();
        localAddress = request.getLocalAddress();
        sslInfo = request.getSslInfo();
        id = request.getId();
    }

    /** It copies before the exchange exists, since the exchange's session and locale are looked up later, in its first request. */
    public static HttpHandlerDecoratorFactory forEveryRequest() {
        return (HttpHandler handler) -> (request, response) -> handler.handle(new RequestCopy(request), response);
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public MultiValueMap<String, HttpCookie> getCookies() {
        return cookies;
    }

    @Override
    public @Nullable InetSocketAddress getRemoteAddress() {
        return remoteAddress;
    }

    @Override
    public @Nullable InetSocketAddress getLocalAddress() {
        return localAddress;
    }

    @Override
    public @Nullable SslInfo getSslInfo() {
        return sslInfo;
    }

    @Override
    public String getId() {
        return id;
    }
}
