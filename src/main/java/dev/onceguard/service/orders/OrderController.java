package dev.onceguard.service.orders;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.net.URI;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;

/** An order needs a server-issued token, and a payment the client's own key. */
@RestController
@RequestMapping("/orders")
@RequiredArgsConstructor
class OrderController {
    record NewPayment(@Min(1) @Max(100_000_000) long amount) {}

    private final Orders orders;
    private final PaymentProvider provider;
    private final IdempotencyGuard guard;

    @Idempotent(value = "create_order", token = true)
    @PostMapping
    ResponseEntity<Orders.Order> create(@Valid @RequestBody NewOrder request) {
        Orders.Order order = orders.create(request.item(), request.quantity());
        return ResponseEntity.created(URI.create("/orders/" + order.id())).body(order);
    }

    /** When the provider does not answer, it may still have charged. So the key is held, and not freed. */
    @Idempotent(value = "pay_order", noRetryFor = ResourceAccessException.class)
    @PostMapping("/{id}/payments")
    @ResponseStatus(HttpStatus.CREATED)
    Orders.Payment pay(@PathVariable UUID id, @Valid @RequestBody NewPayment request) {
        Orders.Order order = orders.find(id);
        return orders.addPayment(provider.charge(guard.currentAttempt().derivedKey(), order.id(), request.amount()));
    }

    @GetMapping("/{id}")
    Orders.Order get(@PathVariable UUID id) {
        return orders.find(id);
    }

    @ExceptionHandler(ResourceAccessException.class)
    ProblemDetail providerSilent() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.GATEWAY_TIMEOUT, "The payment provider did not answer. Retry with the same key.");
    }
}
