package dev.onceguard.client;

import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;

/** Each request factory that Spring Boot can pick. Apache's own resends are off, as the manual says to have them. */
@SuppressWarnings("ImmutableEnumChecker") // Tests share a factory, as an application's calls do.
enum HttpLibrary {
    APACHE(
            () -> new HttpComponentsClientHttpRequestFactory(
                    HttpClients.custom().disableAutomaticRetries().build()),
            HttpComponentsClientHttpRequestFactory::setReadTimeout),
    JETTY(JettyClientHttpRequestFactory::new, JettyClientHttpRequestFactory::setReadTimeout),
    REACTOR(ReactorClientHttpRequestFactory::new, ReactorClientHttpRequestFactory::setReadTimeout),
    JDK(JdkClientHttpRequestFactory::new, JdkClientHttpRequestFactory::setReadTimeout),
    URL_CONNECTION(SimpleClientHttpRequestFactory::new, SimpleClientHttpRequestFactory::setReadTimeout);

    final ClientHttpRequestFactory patient;

    /** It gives a try up after 300 ms. */
    final ClientHttpRequestFactory hasty;

    <T extends ClientHttpRequestFactory> HttpLibrary(Supplier<T> factories, BiConsumer<T, Duration> setTimeout) {
        T timed = factories.get();
        setTimeout.accept(timed, Duration.ofMillis(300));
        hasty = timed;
        patient = factories.get();
    }
}
