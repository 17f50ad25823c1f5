package dev.onceguard.webflux.gateway;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.PrivateField;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.CombinedChannelDuplexHandler;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderResult;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;

/**
 * Sees to it that an answer on a backend's connection is whole, and that no byte of it is left for the next request there. That
 * would fail, or be stored with this one's answer under its key. Any route can do that to a guarded one.
 */
@RequiredArgsConstructor
@SuppressWarnings("FutureReturnValueIgnored") // A write reports to its own promise, and closing cannot fail.
final class AnswerFraming extends ChannelDuplexHandler {
    /** Null under HTTP/2, where an answer has a stream of its own. */
    private final @Nullable ByteToMessageDecoder decoder;

    /** That of the request whose answer is awaited. */
    private @Nullable HttpMethod asked;

    private int status;
    private boolean reusable = true;

    static void checkFields() {
        PrivateField.CODEC_DECODER.check(CombinedChannelDuplexHandler.class);
        PrivateField.UNDECODED_BYTES.check(ByteToMessageDecoder.class);
    }

    /** Under HTTP/1 it stays for all the requests of the connection. */
    static void follow(Connection connection) {
        ChannelPipeline pipeline = connection.channel().pipeline();
        ChannelHandlerContext codec = pipeline.context(HttpClientCodec.class);
        if (codec == null) {
            connection.addHandlerFirst(new AnswerFraming(null));
        } else if (pipeline.get(AnswerFraming.class) == null) {
            AnswerFraming framing =
                    new AnswerFraming((ByteToMessageDecoder) requireNonNull(PrivateField.CODEC_DECODER.read(
                            CombinedChannelDuplexHandler.class, (HttpClientCodec) codec.handler())));
            pipeline.addBefore(codec.name(), null, framing.new UnaskedBytes()).addAfter(codec.name(), null, framing);
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof HttpRequest request) {
            asked = request.method();
        }
        context.write(message, promise);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (!(message instanceof HttpObject part)) {
            context.fireChannelRead(message);
            return;
        }
        if (asked == null) {
            refuse(context, message);
            return;
        }
        if (message instanceof HttpResponse response) {
            judge(response);
        }
        if (part.decoderResult().isFailure()) {
            // Only its class, since its message may quote the answer.
            part.setDecoderResult(DecoderResult.failure(new IOException("The backend's answer is malformed: "
                    + part.decoderResult().cause().getClass().getName())));
            end(context, false);
        } else if (status > 101 && status < 200) {
            // Reactor Netty understands 100 and 101. It would take 102 or 103 for the answer.
            ReferenceCountUtil.release(message);
            context.read();
            return;
        } else if (message instanceof LastHttpContent && status >= 200) {
            end(context, reusable && !hasSurplus());
        }
        context.fireChannelRead(message);
    }

    private void judge(HttpResponse response) {
        status = response.status().code();
        List<String> codings = response.headers().getAll(HttpHeaderNames.TRANSFER_ENCODING);
        if (!TransferCodings.areKnown(codings)) {
            response.setDecoderResult(DecoderResult.failure(new UnsupportedOperationException()));
        }
        // A backend that announces a body where there is none often sends it, in a later packet.
        reusable = !(status == 204 || status == 205 || status == 304 || HttpMethod.HEAD.equals(asked))
                || (codings.isEmpty()
                        && response.headers()
                                .get(HttpHeaderNames.CONTENT_LENGTH, "0")
                                .equals("0"));
    }

    private boolean hasSurplus() {
        return decoder != null
                && PrivateField.UNDECODED_BYTES.read(ByteToMessageDecoder.class, decoder) instanceof ByteBuf left
                && left.isReadable();
    }

    private void end(ChannelHandlerContext context, boolean mayBeReused) {
        asked = null;
        if (!mayBeReused) {
            Connection.from(context.channel()).markPersistent(false);
        }
    }

    private static void refuse(ChannelHandlerContext context, Object unasked) {
        ReferenceCountUtil.release(unasked);
        context.close();
    }

    /** Before the decoder, which would keep half a line to itself. */
    private final class UnaskedBytes extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            if (asked == null && context.pipeline().get(HttpClientCodec.class) != null) {
                refuse(context, bytes);
            } else {
                context.fireChannelRead(bytes);
            }
        }
    }
}
