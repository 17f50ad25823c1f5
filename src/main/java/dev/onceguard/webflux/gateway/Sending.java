package dev.onceguard.webflux.gateway;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.util.Assert;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClient;

/** Whether a request may have reached its backend. Only the gateway's HTTP client can say that it did not. */
public final class Sending {
    private volatile boolean routed;
    private volatile boolean connecting;
    private final AtomicInteger calls = new AtomicInteger();

    /** Has the client report to the {@code Sending} in a request's context. */
    static HttpClient reporting(HttpClient client) {
        return client.mapConnect(connect -> Mono.deferContextual(context -> {
                    context.<Sending>getOrEmpty(Sending.class).ifPresent(sending -> sending.connecting = true);
                    return connect;
                }))
                .doOnRequest((request, connection) -> request.currentContextView()
                        .<Sending>getOrEmpty(Sending.class)
                        .ifPresent(sending -> sending.sendsOn(connection)));
    }

    /** Under HTTP/2 a backend can say that it has not looked at a request, which takes back that one call. */
    private void sendsOn(Connection connection) {
        calls.incrementAndGet();
        if (connection.channel() instanceof Http2StreamChannel stream) {
            stream.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
                @Override
                public void userEventTriggered(ChannelHandlerContext context, Object event) {
                    if (event instanceof Http2ResetFrame reset
                            && reset.errorCode() == Http2Error.REFUSED_STREAM.code()) {
                        calls.decrementAndGet();
                    }
                    context.fireUserEventTriggered(event);
                }
            });
        }
    }

    Mono<Void> watch(Mono<Void> routing) {
        return routing.contextWrite(context -> context.put(Sending.class, this));
    }

    /** If something else than that client routed the request, nothing is known. */
    boolean mayHaveSent(ServerWebExchange exchange) {
        URI target = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        return connecting
                ? calls.get() > 0
                : ServerWebExchangeUtils.isAlreadyRouted(exchange)
                        || (target != null && "forward".equals(target.getScheme()));
    }

    /** Stops a filter such as {@code Retry} from routing a guarded request again once it may have arrived. */
    public static final class OnceFilter implements GlobalFilter, Ordered {
        /** Just before the filter that sends. */
        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE - 1;
        }

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return Mono.deferContextual(context -> {
                context.<Sending>getOrEmpty(Sending.class).ifPresent(sending -> {
                    Assert.state(
                            !sending.routed || (sending.connecting && sending.calls.get() == 0),
                            "A guarded request is sent only once");
                    sending.routed = true;
                });
                return chain.filter(exchange);
            });
        }
    }
}
