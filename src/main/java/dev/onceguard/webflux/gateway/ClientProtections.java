package dev.onceguard.webflux.gateway;

import dev.onceguard.store.PrivateField;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AttributeKey;
import io.netty.util.ReferenceCountUtil;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.gateway.filter.NettyRoutingFilter;
import org.springframework.util.Assert;
import reactor.netty.http.client.HttpClient;

/** Gives each {@code HttpClient} bean what the guard depends on. Spring Cloud Gateway's customizers reach only its own. */
public final class ClientProtections implements BeanPostProcessor {
    private static final AttributeKey<Boolean> PROTECTED = AttributeKey.valueOf(ClientProtections.class.getName());

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof HttpClient client && !isProtected(client)) {
            HttpClient dropping =
                    client.doOnRequest((request, connection) -> connection.addHandlerFirst(new InterimResponses()));
            return Sending.reporting(dropping).attr(PROTECTED, true);
        }
        return bean;
    }

    private static boolean isProtected(HttpClient client) {
        return client.configuration().attributes().containsKey(PROTECTED);
    }

    /** Throws if the filter sends through a client that never was a bean. */
    public static void check(NettyRoutingFilter routing) {
        Assert.state(
                PrivateField.ROUTING_CLIENT.read(NettyRoutingFilter.class, routing) instanceof HttpClient client
                        && isProtected(client),
                "The Idempotent filter cannot protect the HttpClient of your NettyRoutingFilter. Declare that client as a bean of the type HttpClient");
    }

    /**
     * Drops a backend's 102 and 103. Reactor Netty takes them for the answer and pools the connection, so the real answer would
     * go to the next request on it, and be stored for that request's key. Any route can do that to a guarded one.
     */
    private static final class InterimResponses extends ChannelInboundHandlerAdapter {
        private boolean dropping;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpResponse response) {
                // The client itself understands 100 and 101.
                dropping = response.status().code() > 101 && response.status().code() < 200;
            }
            if (!dropping) {
                context.fireChannelRead(message);
                return;
            }
            dropping = !(message instanceof LastHttpContent);
            ReferenceCountUtil.release(message);
            context.read();
        }
    }
}
