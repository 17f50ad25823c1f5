package dev.onceguard.gateway;

import dev.onceguard.webflux.gateway.TransferCodings;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Sends a request to its route's backend, and the answer back, as they came. It stands in for Spring Cloud Gateway's own routing. */
final class Relay implements GatewayFilter, Ordered {
    private static final List<String> HOP_BY_HOP = List.of(
            "connection",
            "keep-alive",
            "proxy-connection",
            "te",
            "transfer-encoding",
            "upgrade",
            "http2-settings",
            "expect");

    /** A tunnel that speaks HTTP would carry requests past the rules. */
    private static final Pattern TO_HTTP = Pattern.compile("(?i)(^|,)\\s*(h2|http|tls)");

    private final HttpClient client;
    private final String backend;
    private final Balancers balancers;

    /** The backend's address has no path. */
    Relay(HttpClient client, String backend, Balancers balancers) {
        this.backend = backend;
        this.client = client;
        this.balancers = balancers;
    }

    /** Behind the guard and the metrics, and before the filters that would parse the URL. */
    @Override
    public int getOrder() {
        return 100;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        HttpServerRequest wire = ServerHttpRequestDecorator.getNativeRequest(request);
        TransferCodings.requireKnown(request.getHeaders());
        HttpHeaders headers = headers(request, wire);
        return client.request(HttpMethod.valueOf(request.getMethod().name()))
                .uri(backend + "/")
                .send((outgoing, body) -> {
                    outgoing.requestHeaders().set(headers);
                    body.withConnection(connection -> {
                        connection.addHandlerLast(new ExactHead(RawTargets.of(wire), headers));
                        if (headers.contains(HttpHeaderNames.UPGRADE)) {
                            wire.withConnection(own -> connection.addHandlerLast(new Tunnel(own.channel())));
                        }
                    });
                    return hasBody(headers)
                            ? body.send(request.getBody().map(NettyDataBufferFactory::toByteBuf))
                            : body;
                })
                .response((answer, body) -> respond(answer, body, exchange.getResponse(), wire))
                .then()
                .onErrorMap(
                        IOException.class,
                        failure -> new ResponseStatusException(HttpStatus.BAD_GATEWAY, null, failure));
    }

    private HttpHeaders headers(ServerHttpRequest request, HttpServerRequest wire) {
        HttpHeaders headers = new DefaultHttpHeaders();
        request.getHeaders().forEach((name, values) -> {
            // Netty adds headers of its own to a request that came by HTTP/2.
            if (!balancers.forbids(name, wire.remoteAddress()) && !StringUtils.startsWithIgnoreCase(name, "x-http2-")) {
                headers.set(name, values);
            }
        });
        // The rules have seen the first, and a backend might read another.
        headers.set(
                HttpHeaderNames.HOST, headers.get(HttpHeaderNames.HOST, backend.substring(backend.indexOf("//") + 2)));
        boolean chunked = headers.contains(HttpHeaderNames.TRANSFER_ENCODING);
        String upgrade = headers.containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true)
                ? headers.get(HttpHeaderNames.UPGRADE)
                : null;
        dropHopByHop(headers);
        if (chunked) {
            headers.remove(HttpHeaderNames.CONTENT_LENGTH).set("Transfer-Encoding", HttpHeaderValues.CHUNKED);
        }
        if (upgrade != null && !hasBody(headers) && !TO_HTTP.matcher(upgrade).find()) {
            headers.set("Upgrade", upgrade).set("Connection", "Upgrade");
        }
        return headers;
    }

    private static boolean hasBody(HttpHeaders headers) {
        return headers.contains(HttpHeaderNames.TRANSFER_ENCODING)
                || !headers.get(HttpHeaderNames.CONTENT_LENGTH, "0").equals("0");
    }

    /** {@code Connection} may name any header, except those that say where a message goes and where it ends. */
    private static HttpHeaders dropHopByHop(HttpHeaders headers) {
        for (String name :
                StringUtils.tokenizeToStringArray(String.join(",", headers.getAll(HttpHeaderNames.CONNECTION)), ",")) {
            if (!name.equalsIgnoreCase("Host") && !name.equalsIgnoreCase("Content-Length")) {
                headers.remove(name);
            }
        }
        HOP_BY_HOP.forEach(headers::remove);
        return headers;
    }

    private static Mono<Void> respond(
            HttpClientResponse answer, ByteBufFlux bytes, ServerHttpResponse response, HttpServerRequest asked) {
        HttpServerResponse wire = ServerHttpResponseDecorator.getNativeResponse(response);
        response.setRawStatusCode(answer.status().code());
        dropHopByHop(answer.responseHeaders().copy())
                .forEach(header -> response.getHeaders().add(header.getKey(), header.getValue()));
        if (answer.responseHeaders().contains(HttpHeaderNames.CONTENT_LENGTH)
                || asked.version().equals(HttpVersion.HTTP_1_0)) {
            response.getHeaders().remove("Transfer-Encoding");
        }
        NettyDataBufferFactory buffers = (NettyDataBufferFactory) response.bufferFactory();
        // Spring sends the headers with the first buffer, so an empty one goes ahead.
        Flux<DataBuffer> body = bytes.retain()
                .<DataBuffer>map(buffers::wrap)
                .startWith(buffers.wrap(new byte[0]))
                .concatWith(answer.trailerHeaders()
                        .filter(trailers -> !trailers.isEmpty())
                        .doOnNext(trailers -> wire.trailerHeaders(own -> own.add(trailers)))
                        .then(Mono.empty()));
        String type = answer.responseHeaders().get(HttpHeaderNames.CONTENT_TYPE, "");
        return StringUtils.startsWithIgnoreCase(type, MediaType.TEXT_EVENT_STREAM_VALUE)
                ? response.writeAndFlushWith(body.map(Flux::just))
                : response.writeWith(body);
    }
}
