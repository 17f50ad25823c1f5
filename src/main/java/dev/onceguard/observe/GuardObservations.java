package dev.onceguard.observe;

import dev.onceguard.record.Submission;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Trace;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Gives each submission and each step an observation, which a tracer turns into a span. None holds a key or a body. */
@CommonsLog
public final class GuardObservations implements Trace.Source {
    private static final String OUTCOME = "onceguard.outcome";
    private static final String METER_HANDLER = "io.micrometer.core.instrument.observation.MeterObservationHandler";

    private final SingletonSupplier<ObservationRegistry> registry;

    /** The beans are asked for at the first submission, since a handler of the application's may depend on the guard. */
    public GuardObservations(
            ObjectProvider<ObservationRegistry> registries, ObjectProvider<ObservationHandler<?>> handlers) {
        registry = SingletonSupplier.of(() -> areOnlyMeters(handlers.stream().toList())
                ? ObservationRegistry.NOOP
                : registries.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    /** The guard has cheaper meters of its own, so an application that does not trace is spared the observations. */
    private static boolean areOnlyMeters(List<ObservationHandler<?>> handlers) {
        return !handlers.isEmpty()
                && handlers.stream().allMatch(handler -> ClassUtils.getAllInterfacesAsSet(handler).stream()
                        .anyMatch(type -> type.getName().equals(METER_HANDLER)));
    }

    @Override
    public Trace start(Policy policy, @Nullable Submission submission) {
        try {
            ObservationRegistry current = registry.obtain();
            return current.isNoop()
                    ? Trace.NONE
                    : new Observed(current, describe(policy, submission).start(), new AtomicBoolean());
        } catch (Throwable e) {
            missed(e);
            return Trace.NONE;
        }
    }

    private Observation describe(Policy policy, @Nullable Submission submission) {
        String kind = policy.isStep() ? "step" : "operation";
        Observation observation = Observation.createNotStarted("onceguard." + kind, registry.obtain())
                .contextualName("onceguard " + kind + " " + policy.type())
                .lowCardinalityKeyValue("onceguard.type", policy.type())
                .lowCardinalityKeyValue(OUTCOME, "none");
        if (submission != null) {
            observation.highCardinalityKeyValue(
                    "onceguard.record", submission.id().opaque());
            String step = submission.stepName();
            if (step != null) {
                observation.highCardinalityKeyValue("onceguard.step", step);
            }
        }
        return observation;
    }

    /** A handler cannot break a run. */
    private static void quietly(Runnable call) {
        try {
            call.run();
        } catch (Throwable e) {
            missed(e);
        }
    }

    private static void missed(Throwable thrown) {
        log.warn("An observation handler threw " + thrown.getClass().getName() + ", and has missed an event");
    }

    private record Observed(ObservationRegistry registry, Observation observation, AtomicBoolean ended)
            implements Trace {
        @Override
        public Runnable enter() {
            Observation.Scope outer = registry.getCurrentObservationScope();
            quietly(observation::openScope);
            // A handler that throws leaves the scope on the thread, where it would adopt the spans of later work.
            Observation.Scope opened = registry.getCurrentObservationScope();
            return () -> {
                if (opened != null && !opened.equals(outer)) {
                    quietly(opened::close);
                    registry.setCurrentObservationScope(outer);
                }
            };
        }

        @Override
        public void end(String outcome) {
            if (!ended.getAndSet(true)) {
                quietly(() ->
                        observation.lowCardinalityKeyValue(OUTCOME, outcome).stop());
            }
        }
    }
}
