package dev.onceguard.webflux;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.util.ReferenceCountUtil;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.server.ServerWebInputException;
import reactor.netty.Connection;
import reactor.netty.NettyPipeline;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Has a request's body fail at a malformed chunk. Reactor Netty would end it there, as if it were whole. */
public final class BrokenChunks implements BeanPostProcessor {
    /** It goes by names, since Boot 3 and Boot 4 have the server's factory and its customizers in different packages. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        for (Class<?> type = bean.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().startsWith("org.springframework.boot.")
                    && type.getName().endsWith(".NettyReactiveWebServerFactory")) {
                ReflectionUtils.doWithLocalMethods(type, method -> {
                    if (method.getName().equals("addServerCustomizers")) {
                        customize(bean, method);
                    }
                });
            }
        }
        return bean;
    }

    private static void customize(Object factory, Method add) {
        UnaryOperator<HttpServer> watching = server -> server.doOnConnection(BrokenChunks::watch);
        Class<?> customizer = add.getParameterTypes()[0].getComponentType();
        Object all = Array.newInstance(customizer, 1);
        Array.set(
                all,
                0,
                Proxy.newProxyInstance(
                        customizer.getClassLoader(),
                        new Class<?>[] {customizer},
                        (proxy, method, arguments) -> method.invoke(watching, arguments)));
        ReflectionUtils.invokeMethod(add, factory, all);
    }

    /** The server calls it for each request. Under HTTP/2 there are no chunks, and no such handler. */
    private static void watch(Connection request) {
        ChannelPipeline pipeline = request.channel().pipeline();
        if (pipeline.get(Watcher.class) == null && pipeline.get(NettyPipeline.HttpTrafficHandler) != null) {
            pipeline.addBefore(NettyPipeline.HttpTrafficHandler, null, new Watcher());
        }
    }

    private static final class Watcher extends ChannelInboundHandlerAdapter {
        /** Those of the request whose body is arriving. Null while that is the first. */
        private @Nullable HttpHeaders arriving;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpRequest request) {
                arriving = request.headers();
            } else if (message instanceof HttpContent chunk
                    && chunk.decoderResult().isFailure()) {
                ReferenceCountUtil.release(chunk);
                fail(context);
                return;
            }
            context.fireChannelRead(message);
        }

        /** Nobody can tell where the next request would begin, so the connection ends: with the answer, if this request's is the next. */
        @SuppressWarnings({"ReferenceEquality", "FutureReturnValueIgnored"}) // Two requests may have equal headers.
        private void fail(ChannelHandlerContext context) {
            Connection served = Connection.from(context.channel());
            if (served instanceof HttpServerRequest request
                    && served instanceof HttpServerResponse response
                    && (arriving == null || arriving == request.requestHeaders())
                    && !response.hasSentHeaders()) {
                response.keepAlive(false);
                context.fireExceptionCaught(new ServerWebInputException("A chunk of the request's body is malformed"));
            } else {
                context.close();
            }
        }
    }
}
