package dev.onceguard.service.orders;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.headers.Header;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.net.ConnectException;
import java.net.URI;
import java.util.List;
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
@Tag(name = "Orders")
@RequiredArgsConstructor
class OrderController {
    record NewPayment(
            @Schema(example = "1290", requiredMode = Schema.RequiredMode.REQUIRED) @Min(1) @Max(100_000_000)
            long amount) {}

    private final Orders orders;
    private final PaymentProvider provider;
    private final StandInMailer mailer;
    private final IdempotencyGuard guard;
    private final Steps steps;

    @Operation(
            operationId = "createOrder",
            summary = "Place an order",
            description =
                    "Paste a token from **Issue a token** as the `Idempotency-Key`. Execute it twice: the same order comes back.")
    @ApiResponse(
            responseCode = "201",
            description = "The order, new or replayed.",
            headers = @Header(name = "Location", description = "Where to read it.", schema = @Schema(type = "string")))
    @Idempotent(value = "create_order", token = true)
    @PostMapping
    ResponseEntity<Orders.Order> create(@Valid @RequestBody NewOrder request) {
        Orders.Order order = orders.create(request.item(), request.quantity());
        return ResponseEntity.created(URI.create("/orders/" + order.id())).body(order);
    }

    /** Every effect is in a step, so a retry goes on where the last try stopped, even after a crash. */
    @Operation(operationId = "payOrder", summary = "Pay for an order")
    @Parameter(name = "id", description = "Paste the `id` from **Place an order**.")
    @Parameter(
            name = "Idempotency-Key",
            in = ParameterIn.HEADER,
            required = true,
            example = "my-first-payment",
            schema = @Schema(type = "string", maxLength = 255),
            description = "Change it for each payment, and keep it for a retry. A real client makes a random one.")
    @ApiResponse(responseCode = "201", description = "The payment, new or replayed.")
    @ApiResponse(responseCode = "404", description = "There is no such order.")
    @ApiResponse(responseCode = "504", description = "The payment provider did not answer. Retry with the same key.")
    @Idempotent(value = "pay_order", onCrash = OnCrash.RERUN)
    @PostMapping("/{id}/payments")
    @ResponseStatus(HttpStatus.CREATED)
    Orders.Payment pay(@PathVariable UUID id, @Valid @RequestBody NewPayment request) {
        Orders.Order order = orders.find(id);
        // The provider gets the operation's derived key and not the step's, as it does from version 0.1.0.
        // A payment that an older instance began is then still the same charge, since the provider honours keys.
        String providerKey = guard.currentAttempt().derivedKey();
        PaymentProvider.Charge charge = steps.run(
                Step.of("charge", PaymentProvider.Charge.class)
                        .withRetryFor(List.of(ConnectException.class))
                        .withOnCrash(OnCrash.RERUN),
                attempt -> provider.charge(providerKey, order.id(), request.amount()));
        Orders.Payment payment = steps.run(
                Step.of("record", Orders.Payment.class).withOnCrash(OnCrash.RERUN),
                attempt -> orders.addPayment(charge));
        steps.runWithoutResult(
                Step.of("notify").withOnCrash(OnCrash.RERUN),
                attempt -> mailer.sendReceipt(attempt.derivedKey(), payment));
        return payment;
    }

    @Operation(operationId = "getOrder", summary = "Read an order and its payments")
    @Parameter(name = "id", description = "Paste the `id` from **Place an order**.")
    @ApiResponse(responseCode = "200", description = "The order.")
    @ApiResponse(responseCode = "404", description = "There is no such order.")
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
