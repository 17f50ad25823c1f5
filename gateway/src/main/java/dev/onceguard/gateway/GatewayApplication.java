package dev.onceguard.gateway;

import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.http.routes.RouteSettings;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilter;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilterFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpServerCodec;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.Assert;
import reactor.netty.http.client.HttpClient;

/** Sends every request to its backend, and guards those that its rules fit. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(ProxySettings.class)
public class GatewayApplication {
    private static final String NAME = "spring.application.name";

    /** As in application.yml. */
    private static final String USUAL_NAME = "onceguard-gateway";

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

    /**
     * The application's name keeps two applications on one store apart, and every gateway comes with the same. So its backends are
     * added to that. The text is a stored format.
     */
    @Bean
    static BeanFactoryPostProcessor nameByBackends(ConfigurableEnvironment environment) {
        return beans -> {
            if (USUAL_NAME.equals(environment.getProperty(NAME))) {
                String name = USUAL_NAME + " for "
                        + Backends.addresses(rules(environment), environment.getProperty("onceguard.upstream", ""));
                environment.getPropertySources().addFirst(new MapPropertySource("nameByBackends", Map.of(NAME, name)));
            }
        };
    }

    private static List<RouteRule> rules(Environment environment) {
        List<RouteRule> rules = RouteRule.configured(environment, RouteSettings::inGateway);
        return rules.isEmpty() ? List.of(RouteRule.forEveryKey(RouteSettings.GATEWAY)) : rules;
    }

    @Bean
    Backends backends(Environment environment, ProxySettings settings) {
        return new Backends(rules(environment), settings.upstream());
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
