package dev.onceguard.observe;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Census;
import dev.onceguard.engine.Engine;
import dev.onceguard.run.GuardEvents;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;

/** The guard's meters. */
@RequiredArgsConstructor
public final class GuardMetrics implements MeterBinder {
    private final Engine engine;
    private final GuardEvents events;
    private final BufferBudget budget;

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("onceguard.running", engine, Engine::running)
                .description("Runs whose lease this instance holds")
                .register(registry);
        Gauge.builder("onceguard.pending", engine, Engine::pending)
                .description("Completions and releases that the store has not confirmed")
                .register(registry);
        Gauge.builder("onceguard.buffered", budget, BufferBudget::used)
                .description("Bytes of bodies and answers that count against limits.buffer-size")
                .baseUnit("bytes")
                .register(registry);
        Descriptions.LISTED.forEach(state -> unsettled(registry, state, "person"));
        List.of("lapsed", "unfinished", "undoing").forEach(state -> unsettled(registry, state, "background"));
        Gauge.builder("onceguard.unsettled.age", engine.census, Census::secondsSinceCount)
                .description("Time since onceguard.unsettled was last counted")
                .baseUnit("seconds")
                .register(registry);
        Counter lost = Counter.builder("onceguard.leases.lost")
                .description("Runs that ended after their record had passed to another")
                .register(registry);
        events.add(new GuardEvents.Listener() {
            // The registry's own lookup sorts and hashes the tags at each call.
            private final Map<List<String>, Counter> counters = new ConcurrentHashMap<>();
            private final Map<String, Timer> timers = new ConcurrentHashMap<>();

            private void count(String name, String type, String outcome) {
                counters.computeIfAbsent(
                                List.of(name, type, outcome),
                                unused -> registry.counter(name, "type", type, "outcome", outcome))
                        .increment();
            }

            @Override
            public void counted(String type, String outcome) {
                count("onceguard.requests", type, outcome);
            }

            @Override
            public void countedStep(String type, String outcome) {
                count("onceguard.steps", type, outcome);
            }

            @Override
            public void countedOperation(String type, String outcome) {
                count("onceguard.operations", type, outcome);
            }

            @Override
            public Runnable startTimer(String step) {
                Timer timer = timers.computeIfAbsent(step, unused -> registry.timer("onceguard.store", "step", step));
                long start = System.nanoTime();
                return () -> timer.record(System.nanoTime() - start, NANOSECONDS);
            }

            @Override
            public void doubted(String type) {
                registry.counter("onceguard.doubts", "type", type).increment();
            }

            @Override
            public void leaseLost() {
                lost.increment();
            }
        });
    }

    private void unsettled(MeterRegistry registry, String state, String waitsFor) {
        Gauge.builder("onceguard.unsettled", engine.census, counts -> counts.count(state, waitsFor))
                .description("Operations in the operator's lists, in the whole store")
                .tags("state", state, "waits_for", waitsFor)
                .register(registry);
    }
}
