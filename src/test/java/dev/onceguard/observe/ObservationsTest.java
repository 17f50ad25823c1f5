package dev.onceguard.observe;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.Ports;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** The shop example has the tests with a real tracer, which would change every application on this class path. */
class ObservationsTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    OnceguardAutoConfiguration.class,
                    ObservationAutoConfiguration.class,
                    MetricsAutoConfiguration.class,
                    SimpleMetricsExportAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    private record Handler(Consumer<String> told) implements ObservationHandler<Observation.Context> {
        @Override
        public boolean supportsContext(Observation.Context context) {
            told.accept("supports");
            return true;
        }

        @Override
        public void onStart(Observation.Context context) {
            told.accept("start");
        }

        @Override
        public void onScopeOpened(Observation.Context context) {
            told.accept("open");
        }

        @Override
        public void onScopeClosed(Observation.Context context) {
            told.accept("close");
        }

        @Override
        public void onStop(Observation.Context context) {
            told.accept("stop");
        }
    }

    private static void shipsOnce(ApplicationContext context) {
        List<String> parcels = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            var result = context.getBean(IdempotencyGuard.class)
                    .run(Operation.of("ship", "key"), String.class, attempt -> {
                        parcels.add(context.getBean(Steps.class).run(Step.of("pack", String.class), step -> "parcel"));
                        return "sent";
                    });
            assertThat(result.replayed()).isEqualTo(i == 1);
        }
        assertThat(parcels).containsExactly("parcel");
    }

    private static List<String> meters(ApplicationContext context) {
        return context.getBean(MeterRegistry.class).getMeters().stream()
                .map(meter -> meter.getId().getName())
                .toList();
    }

    @Test
    void anApplicationWithOnlyMetersMakesNoObservation() {
        runner.run(context -> {
            Observation.start("own", context.getBean(ObservationRegistry.class)).stop();
            shipsOnce(context);
            assertThat(meters(context)).contains("own").doesNotContain("onceguard.operation", "onceguard.step");
        });
    }

    @Test
    void anyOtherHandlerSwitchesObservationsOn() {
        List<String> events = new ArrayList<>();
        runner.withBean(Handler.class, () -> new Handler(events::add)).run(context -> {
            shipsOnce(context);
            assertThat(events).filteredOn("stop"::equals).hasSize(3);
            assertThat(meters(context)).contains("onceguard.operation", "onceguard.step");
        });
    }

    static class Shipping {
        @Idempotent(value = "ship", key = "#id", required = false)
        Mono<Void> ship(String id, Mono<?> call) {
            return Mono.delay(Duration.ofMillis(1)).then(call).then();
        }
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = "key")
    void aWebClientsSpanIsAChildOfTheGuards(String key) {
        CompletableFuture<String> parent = new CompletableFuture<>();
        runner.withBean(Handler.class, () -> new Handler(event -> {}))
                .withBean(Shipping.class)
                .run(context -> {
                    ObservationRegistry registry = context.getBean(ObservationRegistry.class);
                    registry.observationConfig().observationFilter(ended -> {
                        if (ended.getName().equals("http.client.requests")) {
                            parent.complete(ended.getParentObservation()
                                    .getContextView()
                                    .getName());
                        }
                        return ended;
                    });
                    Mono<?> call = WebClient.builder()
                            .observationRegistry(registry)
                            .build()
                            .get()
                            .uri("http://127.0.0.1:" + Ports.free())
                            .retrieve()
                            .toBodilessEntity()
                            .onErrorComplete();
                    context.getBean(Shipping.class)
                            .ship(key, call)
                            .contextWrite(outer ->
                                    outer.put("micrometer.observation", Observation.start("request", registry)))
                            .block();

                    assertThat(parent.get(10, SECONDS)).isEqualTo("onceguard.operation");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"supports", "start", "open", "close", "stop"})
    void aHandlerThatThrowsBreaksNoRunAndLeavesNothingOnTheThread(String at) {
        Handler broken = new Handler(event -> {
            if (event.equals(at)) {
                throw new IllegalStateException("broken");
            }
        });
        runner.withBean(Handler.class, () -> broken).run(context -> {
            ObservationRegistry registry = context.getBean(ObservationRegistry.class);
            Observation before = registry.getCurrentObservation();
            shipsOnce(context);
            assertThat(registry.getCurrentObservation()).isSameAs(before);
        });
    }
}
