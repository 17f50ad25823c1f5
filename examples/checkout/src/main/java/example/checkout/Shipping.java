package example.checkout;

import dev.onceguard.client.IdempotentRetries;
import example.checkout.Orders.Order;
import java.time.Duration;
import org.springframework.core.env.Environment;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** The client of a second service, which has a guard of its own. */
@Component
class Shipping {
    private final RestClient http;
    private final Environment environment;

    Shipping(Environment environment) {
        this.environment = environment;
        JdkClientHttpRequestFactory requests = new JdkClientHttpRequestFactory();
        requests.setReadTimeout(Duration.ofSeconds(5));
        http = RestClient.builder()
                .requestFactory(requests)
                .requestInterceptor(IdempotentRetries.withDefaults())
                .build();
    }

    void book(Order order, String key) {
        http.post()
                .uri(url() + "/parcels")
                .header("Idempotency-Key", key)
                .body(order)
                .retrieve()
                .toBodilessEntity();
    }

    private String url() {
        return environment.resolveRequiredPlaceholders("http://127.0.0.1:${local.server.port}");
    }
}
