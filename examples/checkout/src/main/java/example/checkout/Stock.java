package example.checkout;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** Stands in for a warehouse that takes idempotency keys, and remembers one after its hold is released. */
@Component
class Stock {
    record Hold(String id, String item) {}

    final Set<Hold> held = ConcurrentHashMap.newKeySet();
    private final Set<String> keys = new HashSet<>();

    synchronized Hold reserve(Cart cart, String key) {
        Hold hold = new Hold(key, cart.item());
        if (keys.add(key)) {
            held.add(hold);
        }
        return hold;
    }

    void release(Hold hold) {
        held.remove(hold);
    }

    long holdsFor(String item) {
        return held.stream().filter(hold -> hold.item().equals(item)).count();
    }
}
