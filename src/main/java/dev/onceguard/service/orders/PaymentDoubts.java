package dev.onceguard.service.orders;

import dev.onceguard.DoubtResolver;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Settles a payment that timed out, by asking the provider whether it charged. */
@Component
@RequiredArgsConstructor
class PaymentDoubts implements DoubtResolver {
    private final PaymentProvider provider;
    private final Orders orders;

    /** If the provider is still silent this throws, and the outcome stays unknown. */
    @Override
    public Resolution resolve(Doubt doubt) {
        if (!doubt.businessType().equals("pay_order")) {
            return Resolution.UNKNOWN;
        }
        Optional<PaymentProvider.Charge> charge = provider.find(doubt.attempt().derivedKey());
        charge.ifPresent(orders::addPayment);
        // Should the first call still arrive, it has the same derived key as the rerun's.
        return charge.isPresent() ? Resolution.DONE : Resolution.RERUN;
    }
}
