package dev.onceguard.autoconfigure;

import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.webflux.ExchangeOpener;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.ReactiveSenders;
import dev.onceguard.webflux.RefusalWriter;
import dev.onceguard.webflux.gateway.ClientProtections;
import dev.onceguard.webflux.gateway.GatewaySenders;
import dev.onceguard.webflux.gateway.GuardedProxy;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilterFactory;
import dev.onceguard.webflux.gateway.Sending;
import dev.onceguard.webflux.gateway.StatusReaders;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import org.springframework.cloud.gateway.filter.NettyRoutingFilter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires the filter for Spring Cloud Gateway, where the application is one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GatewayFilter")
@CommonsLog
class GatewayConfiguration {
    @Bean
    static ClientProtections onceguardClientProtections() {
        return new ClientProtections();
    }

    @Bean
    Sending.OnceFilter onceguardOnceFilter() {
        return new Sending.OnceFilter();
    }

    @Bean
    GuardedProxy onceguardProxy(
            Guard guard,
            Admission admission,
            ExchangeOpener exchanges,
            RefusalWriter refusals,
            ReactiveCallerResolver callers,
            ReactiveSenders senders,
            OnceguardProperties properties) {
        return new GuardedProxy(
                guard,
                admission,
                exchanges,
                refusals,
                callers,
                new GatewaySenders(senders),
                properties.upstreamTimeout());
    }

    @Bean
    IdempotentGatewayFilterFactory onceguardGatewayFilterFactory(
            GuardedProxy proxy,
            GuardInterceptor checks,
            BusinessTypes types,
            ObjectProvider<NettyRoutingFilter> routing,
            ObjectProvider<HttpClientProperties> client) {
        client.ifAvailable(settings -> {
            if (settings.getPool().getType() != HttpClientProperties.Pool.PoolType.DISABLED
                    && settings.getPool().getMaxIdleTime() == null) {
                log.warn(
                        "The gateway keeps idle connections for ever. A request on one that its backend is just closing gets"
                                + " outcome_unknown. Set spring.cloud.gateway.server.webflux.httpclient.pool.max-idle-time well below the backend's keep-alive limit.");
            }
        });
        return new IdempotentGatewayFilterFactory(
                proxy, checks, types, () -> routing.forEach(ClientProtections::check));
    }

    @Bean
    StatusReaders onceguardStatusReaders(
            IdempotentGatewayFilterFactory filters, GuardedProxy proxy, ReactiveSenders senders) {
        return new StatusReaders(filters, proxy, senders);
    }
}
