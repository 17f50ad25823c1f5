package dev.onceguard.webflux.gateway;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import reactor.netty.http.client.HttpClient;

/**
 * Drops a backend's 102 and 103. Reactor Netty takes them for the answer and pools the connection, so the real answer would
 * go to the next request on it, and be stored for that request's key. Any route can do that to a guarded one.
 */
final class InterimResponses extends ChannelInboundHandlerAdapter {
    private boolean dropping;

    private InterimResponses() {}

    static HttpClient dropped(HttpClient client) {
        return client.doOnRequest((request, connection) -> connection.addHandlerFirst(new InterimResponses()));
    }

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
