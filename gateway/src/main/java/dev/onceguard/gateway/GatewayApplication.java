package dev.onceguard.gateway;

import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.http.routes.RouteSettings;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilter;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilterFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpServerCodec;
import java.util.List;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import reactor.netty.http.client.HttpClient;

/** Sends every request to its backend, and guards those that its rules fit. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(ProxySettings.class)
public class GatewayApplication {
    public static void main(String[] args) {
        SpringApplication.run(GatewayApplication.class, args);
    }

    /** Before the library advises adding a dependency, which nobody can add to this jar. */
    @Bean
    static BeanFactoryPostProcessor storeCheck(Environment environment) {
        return beans -> Assert.state(
                environment.getProperty("onceguard.store", "redis").strip().matches("(?i)redis|memory"),
                "The stand-alone gateway can use onceguard.store=redis or onceguard.store=memory, and no other store");
    }

    @Bean
    Backends backends(Environment environment, ProxySettings settings) {
        List<RouteRule> rules = RouteRule.configured(environment, RouteSettings::inGateway);
        return new Backends(
                rules.isEmpty() ? List.of(RouteRule.forEveryKey(RouteSettings.GATEWAY)) : rules, settings.upstream());
    }

    @Bean
    IdempotentGatewayFilter guard(IdempotentGatewayFilterFactory filters, Backends backends) {
        return filters.apply(backends.rules());
    }

    @Bean
    RouteLocator upstream(
            Backends backends,
            IdempotentGatewayFilter guard,
            HttpClient client,
            ProxySettings settings,
            GatewayProperties spring) {
        Assert.state(
                spring.getRoutes().isEmpty(),
                "A route under spring.cloud.gateway.server.webflux.routes would escape the guard. Give a rule of onceguard.routes its own upstream instead");
        Balancers balancers = new Balancers(settings.trustedProxies(), spring.getTrustedProxies());
        return backends.routes(guard, backend -> new Relay(client, backend, balancers));
    }

    @Bean
    NettyServerCustomizer connections(ProxySettings settings) {
        return server -> server.idleTimeout(settings.clientTimeout())
                .readTimeout(settings.clientTimeout())
                .doOnChannelInit((observer, channel, address) -> {
                    ChannelHandlerContext codec = channel.pipeline().context(HttpServerCodec.class);
                    if (codec != null) {
                        channel.pipeline().addAfter(codec.name(), null, new RawTargets());
                    }
                });
    }
}
