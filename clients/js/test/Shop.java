package dev.onceguard.service;

import dev.onceguard.Idempotent;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Positive;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** The tests add this to the service: a payment with no steps and no setting, whose card says how it goes. */
@RestController
@RequestMapping("/shop/{order}")
class Shop {
    record Payment(@Positive long amount, String card) {}

    private final Map<String, Integer> charges = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<Void>> gates = new ConcurrentHashMap<>();

    @Idempotent("shop")
    @PostMapping("/payments")
    ResponseEntity<Payment> pay(
            @PathVariable String order, @Valid @RequestBody Payment payment, HttpServletRequest request) {
        String card = payment.card();
        if (card.contains("slow")) {
            gate(order).join();
        }
        if (card.contains("declined")) {
            return ResponseEntity.status(HttpStatus.PAYMENT_REQUIRED).build();
        }
        if (card.contains("timeout")) {
            SimpleClientHttpRequestFactory requests = new SimpleClientHttpRequestFactory();
            requests.setReadTimeout(Duration.ofMillis(200));
            RestClient.builder()
                    .requestFactory(requests)
                    .build()
                    .post()
                    .uri("http://127.0.0.1:{port}/shop/{order}/charges", request.getLocalPort(), order)
                    .retrieve()
                    .toBodilessEntity();
        } else {
            charges.merge(order, 1, Integer::sum);
        }
        return ResponseEntity.status(card.contains("redirect") ? HttpStatus.SEE_OTHER : HttpStatus.CREATED)
                .location(URI.create("/receipt"))
                .body(payment);
    }

    @ExceptionHandler(ResourceAccessException.class)
    ResponseEntity<Void> providerSilent() {
        return ResponseEntity.status(HttpStatus.GATEWAY_TIMEOUT).build();
    }

    /** A provider that charges at once, and answers late. */
    @PostMapping("/charges")
    void charge(@PathVariable String order) {
        charges.merge(order, 1, Integer::sum);
        gate(order).join();
    }

    @GetMapping("/charges")
    int charges(@PathVariable String order) {
        return charges.getOrDefault(order, 0);
    }

    @PostMapping("/release")
    void release(@PathVariable String order) {
        gate(order).complete(null);
    }

    private CompletableFuture<Void> gate(String order) {
        return gates.computeIfAbsent(order, name -> new CompletableFuture<>());
    }
}
