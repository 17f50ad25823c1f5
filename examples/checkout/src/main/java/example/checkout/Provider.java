package example.checkout;

import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.springframework.stereotype.Component;

/**
 * Stands in for three kinds of payment provider. It declines the card "declined", and from then on its reference. With the card "slow" it charges and then
 * times out, as a real one does now and then.
 */
@Component
class Provider {
    private final List<String> authorisedCards = new ArrayList<>();
    private final Map<String, Charge> byReference = new HashMap<>();
    private final Map<Charge, String> items = new HashMap<>();
    private final Set<String> declinedReferences = new HashSet<>();
    private final Map<String, Charge> refunds = new HashMap<>();

    /** A provider that takes idempotency keys: a repeat gets the first charge. */
    synchronized Charge chargeOnce(Cart cart, String key) {
        return find(key).orElseGet(() -> charge(cart, key));
    }

    /** A provider that charges on every call, and notes a reference that it can be searched by. */
    synchronized Charge charge(Cart cart, String reference) {
        authorisedCards.add(cart.card());
        if ("declined".equals(cart.card()) || declinedReferences.contains(reference)) {
            declinedReferences.add(reference);
            throw new CardDeclined();
        }
        Charge charge = new Charge("ch_" + UUID.randomUUID(), cart.amount());
        byReference.put(reference, charge);
        items.put(charge, cart.item());
        if ("slow".equals(cart.card())) {
            throw new UncheckedIOException(new SocketTimeoutException());
        }
        return charge;
    }

    /** A provider that can do neither. */
    Charge charge(Cart cart) {
        return charge(cart, UUID.randomUUID().toString());
    }

    synchronized Optional<Charge> find(String reference) {
        return Optional.ofNullable(byReference.get(reference));
    }

    synchronized int authorisations() {
        return authorisedCards.size();
    }

    /** A repeat with the same key refunds nothing more. */
    synchronized void refund(Charge charge, String key) {
        refunds.putIfAbsent(key, charge);
    }

    synchronized int refunds() {
        return refunds.size();
    }

    /** The charges for an item, less their refunds. */
    synchronized long chargesFor(String item) {
        return Collections.frequency(items.values(), item)
                - refunds.values().stream().map(items::get).filter(item::equals).count();
    }
}
