package dev.onceguard.service.lab.pay;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.service.lab.pay.PaymentHistory.How;
import io.swagger.v3.oas.annotations.Hidden;
import java.util.List;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Tells the page what has become of a payment, and hears what its customer does. */
@RestController
@RequestMapping("/lab/payments/{id}")
@Hidden
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
@RequiredArgsConstructor
class StoryController {
    /** @param state as the guard gives it, or null if that has no record or cannot say */
    record Story(@Nullable String state, List<PaymentHistory.Try> tries, LabShop.Books books) {}

    private final LabShop shop;
    private final Operations operations;

    /** The state is read first, so that an end comes with all that led to it. */
    @GetMapping
    Story story(@PathVariable UUID id) {
        return new Story(state(id), shop.history(id).tries(), shop.books(id));
    }

    private @Nullable String state(UUID id) {
        try {
            return operations
                    .status(CheckoutController.TYPE, null, id)
                    .map(status -> status.state().code())
                    .orElse(null);
        } catch (IdempotencyException unavailable) {
            return null;
        }
    }

    @PostMapping("/left")
    void left(@PathVariable UUID id) {
        shop.history(id).customer(How.LEFT);
    }

    @PostMapping("/abandoned")
    void abandoned(@PathVariable UUID id) {
        shop.history(id).customer(How.ABANDONED);
    }

    /** The customer's visit to the bank, and the provider's webhook that follows it. */
    @PostMapping("/confirmed")
    void confirmed(@PathVariable UUID id) {
        shop.history(id).customer(How.CONFIRMED);
        operations.finish(CheckoutController.TYPE, null, id);
    }
}
