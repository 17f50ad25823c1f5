package dev.onceguard.service.orders;

import static java.util.Objects.requireNonNull;

import java.net.http.HttpClient;
import java.time.Duration;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.env.Environment;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.client.RestClient;

/** The client of the payment provider, which by default is the service's own stand-in. */
@Component
class PaymentProvider {
    private final Supplier<RestClient> http;

    PaymentProvider(Environment environment, @Value("${payments.timeout}") Duration timeout) {
        JdkClientHttpRequestFactory requests = new JdkClientHttpRequestFactory(HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(timeout)
                .build());
        requests.setReadTimeout(timeout);
        // Later, since the default address holds this service's port.
        http = SingletonSupplier.of(() -> RestClient.builder()
                .requestFactory(requests)
                .baseUrl(environment.getRequiredProperty("payments.provider-url"))
                .build());
    }

    Orders.Payment charge(String key, long amount) {
        return requireNonNull(http.get()
                .post()
                .uri("/charges?amount={amount}", amount)
                .header("Idempotency-Key", key)
                .retrieve()
                .body(Orders.Payment.class));
    }
}
