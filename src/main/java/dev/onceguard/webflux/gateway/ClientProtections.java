package dev.onceguard.webflux.gateway;

import dev.onceguard.store.PrivateField;
import io.netty.util.AttributeKey;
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
            AnswerFraming.checkFields();
            HttpClient framing = client.doOnRequest((request, connection) -> AnswerFraming.follow(connection));
            return Sending.reporting(framing).attr(PROTECTED, true);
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
}
