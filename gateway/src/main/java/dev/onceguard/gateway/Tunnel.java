package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;

/**
 * Waits on a backend's connection for its 101. From then on both connections carry bytes, which nothing reads. To the server the
 * request is still unanswered when the client's connection closes, so it cancels the request, and that closes the backend's.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes its connection, and so the other.
final class Tunnel extends ChannelInboundHandlerAdapter {
    private final Channel client;
    private @Nullable HttpResponse handshake;

    Tunnel(Channel client) {
        this.client = client;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpResponse response
                && response.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS)) {
            handshake = response;
        }
        if (handshake == null) {
            context.fireChannelRead(message);
            return;
        }
        ReferenceCountUtil.release(message);
        if (message instanceof LastHttpContent) {
            open(context.channel(), handshake);
        }
    }

    private void open(Channel backend, HttpResponse response) {
        StringBuilder head = new StringBuilder("HTTP/1.1 " + response.status() + "\r\n");
        response.headers().forEach(header -> head.append(header.getKey() + ": " + header.getValue() + "\r\n"));
        Runnable answer = () -> {
            pipe(client, backend);
            client.writeAndFlush(Unpooled.copiedBuffer(head + "\r\n", ISO_8859_1));
        };
        // It must be done, or queued, before the first bytes that the backend has sent behind its handshake.
        if (client.eventLoop().inEventLoop()) {
            answer.run();
        } else {
            client.eventLoop().execute(answer);
        }
        pipe(backend, client);
    }

    /** Leaves only TLS and the server's end of the pipeline. The codec goes last, and hands on what it has not decoded. */
    private void pipe(Channel from, Channel to) {
        ChannelPipeline pipeline = from.pipeline();
        if (!from.isActive()) {
            return;
        }
        List<String> names = List.copyOf(pipeline.toMap().keySet());
        ChannelHandlerContext ofServer = pipeline.context(HttpServerCodec.class);
        // A server that also speaks HTTP/2 leaves its codec unnamed.
        String codec = ofServer != null ? ofServer.name() : NettyPipeline.HttpCodec;
        names.subList(names.indexOf(codec) + 1, names.indexOf(NettyPipeline.ReactiveBridge))
                .forEach(pipeline::remove);
        pipeline.addBefore(NettyPipeline.ReactiveBridge, null, new Pipe(to)).remove(codec);
        from.config().setAutoRead(true);
    }

    private final class Pipe extends ChannelInboundHandlerAdapter {
        private final Channel to;

        Pipe(Channel to) {
            this.to = to;
        }

        /** It reads no more until the other side has taken these bytes. */
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.channel().config().setAutoRead(false);
            to.writeAndFlush(bytes)
                    .addListener(written -> context.channel().config().setAutoRead(true));
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            to.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
            if (context.channel().equals(client)) {
                context.fireChannelInactive();
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
            context.close();
        }
    }
}
