package dev.onceguard.observe;

import dev.onceguard.core.Ledger;
import dev.onceguard.core.Outcomes;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import lombok.RequiredArgsConstructor;

/** The guard's meters. */
@RequiredArgsConstructor
public final class GuardMetrics implements MeterBinder {
    private final Ledger ledger;
    private final Outcomes outcomes;

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("onceguard.running", ledger, Ledger::running)
                .description("Runs whose lease this instance holds")
                .register(registry);
        Gauge.builder("onceguard.pending", ledger, Ledger::pending)
                .description("Completions and releases that the store has not confirmed")
                .register(registry);
        Counter lost = Counter.builder("onceguard.leases.lost")
                .description("Runs that ended after their record had passed to another")
                .register(registry);
        outcomes.add(new Outcomes.Listener() {
            @Override
            public void counted(String type, String outcome) {
                registry.counter("onceguard.requests", "type", type, "outcome", outcome)
                        .increment();
            }

            @Override
            public void storeCalled(String step, long nanos) {
                registry.timer("onceguard.store", "step", step).record(Duration.ofNanos(nanos));
            }

            @Override
            public void leaseLost() {
                lost.increment();
            }
        });
    }
}
