package dev.onceguard.engine;

import dev.onceguard.Attempt;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;

/** An order's provider that takes keys. It books a key once, remembers a decline, and may time out before or after booking. */
@RequiredArgsConstructor
final class KeyedProvider {
    final AtomicInteger calls = new AtomicInteger();
    volatile boolean declines;
    volatile boolean timesOut;

    private final Set<String> booked = ConcurrentHashMap.newKeySet();
    private final Order order;

    Step<String> step() {
        return Step.of("charge", String.class)
                .withOnCrash(OnCrash.RERUN)
                .withDeclineFor(List.of(Order.CardDeclined.class))
                .withUndo((made, attempt) -> order.effect("undo charge"));
    }

    String charge(Steps steps) {
        return steps.run(step(), this::call);
    }

    String call(Attempt attempt) {
        calls.incrementAndGet();
        if (!declines && booked.add(attempt.derivedKey())) {
            order.effect("charge");
        }
        if (timesOut) {
            throw Order.timeout();
        }
        if (declines) {
            throw new Order.CardDeclined();
        }
        return order.result("charge");
    }
}
