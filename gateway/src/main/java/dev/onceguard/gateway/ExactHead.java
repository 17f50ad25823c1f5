package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import reactor.netty.NettyPipeline;

/** Has a request leave with this very target and these headers, whatever the HTTP client has added or would refuse. */
@SuppressWarnings("FutureReturnValueIgnored") // Each write reports to the promise that it came with.
final class ExactHead extends ChannelOutboundHandlerAdapter {
    private final String target;
    private final HttpHeaders headers;

    ExactHead(String target, HttpHeaders headers) {
        this.target = target;
        this.headers = headers;
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof HttpRequest request) {
            request.setUri(target).headers().set(headers);
            if (target.chars().anyMatch(letter -> letter > 127)
                    && context.pipeline().get(NettyPipeline.HttpCodec) != null) {
                context.pipeline().addBefore(NettyPipeline.HttpCodec, null, new OneByteEach());
            }
        }
        context.write(message, promise);
    }

    /** Netty reads each byte of a target as a character, and writes each character as UTF-8. This takes the latter back. */
    private static final class OneByteEach extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            ByteBuf head = (ByteBuf) message;
            CharSequence line = head.readCharSequence(head.bytesBefore((byte) '\r'), UTF_8);
            context.write(Unpooled.wrappedBuffer(Unpooled.copiedBuffer(line, ISO_8859_1), head), promise);
            context.pipeline().remove(this);
        }
    }
}
