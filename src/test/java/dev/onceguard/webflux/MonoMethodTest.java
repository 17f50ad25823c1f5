package dev.onceguard.webflux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.RefusalCode;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.SharedRedis;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class MonoMethodTest {
    @AutoClose
    static final App app = App.start(Payments.class, "spring.main.web-application-type=none", SharedRedis.property());

    private final Payments payments = app.bean(Payments.class);
    private final Job job = Job.create();

    record Receipt(int run, String thread) {}

    @EnableAutoConfiguration
    static class Payments {
        @Idempotent(value = "pay", key = "#id")
        Mono<Receipt> pay(String id, Mono<?> first) {
            Receipt receipt =
                    new Receipt(Job.named(id).run(""), Thread.currentThread().getName());
            return first.thenReturn(receipt);
        }

        @Idempotent(value = "outer", key = "#id", message = "The outer message")
        Mono<Receipt> around(String id, Mono<Receipt> inner) {
            return inner.onErrorResume(
                    refusal -> Mono.delay(Duration.ofMillis(1)).then(Mono.error(refusal)));
        }

        @Idempotent(value = "notify", key = "#id")
        Mono<String> send(String id) {
            return Mono.fromRunnable(() -> Job.named(id).run(""));
        }
    }

    @Test
    void theClaimIsMadeOnEachSubscription() {
        Mono<Receipt> call = payments.pay(job.id, Mono.empty());
        assertThat(job.runs()).isZero();
        assertThat(call.block())
                .isEqualTo(call.block())
                .extracting(Receipt::thread)
                .asString()
                .startsWith("onceguard-work");
        assertThat(job.runs()).isOne();
    }

    @Test
    void anEmptyMonoIsAResult() {
        assertThat(payments.send(job.id).repeat(2).collectList().block()).isEmpty();
        assertThat(job.runs()).isOne();
    }

    @Test
    void aFailureFreesTheKeyForARetry() {
        Mono<?> failsOnce = Mono.defer(() -> job.runs() == 1 ? Mono.error(new IOException()) : Mono.empty());
        assertThat(payments.pay(job.id, failsOnce).retry(1).block().run()).isEqualTo(2);
    }

    @Test
    void aCancelDoesNotStopTheWork() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        var subscription = payments.pay(job.id, Mono.fromFuture(gate)).subscribe();
        await().until(() -> job.runs() == 1);
        subscription.dispose();
        Mono<Receipt> retry = payments.pay(job.id, Mono.empty());
        assertThatThrownBy(retry::block).hasMessage(RefusalCode.IN_PROGRESS.description());
        gate.complete("done");
        assertThat(await().ignoreExceptions()
                        .until(retry::block, Objects::nonNull)
                        .run())
                .isOne();
    }

    @Test
    void aRefusalThatRisesThroughAnotherGuardIsCountedOnceAndKeepsItsMessage() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        CompletableFuture<Receipt> first =
                payments.pay(job.id, Mono.fromFuture(gate)).toFuture();
        await().until(() -> job.runs() == 1);
        double before = refusals();

        assertThatThrownBy(payments.around(job.id, payments.pay(job.id, Mono.empty()))::block)
                .hasMessage(RefusalCode.IN_PROGRESS.description());
        assertThat(refusals() - before).isOne();
        gate.complete("done");
        first.join();
    }

    private static double refusals() {
        return app
                .bean(MeterRegistry.class)
                .find("onceguard.requests")
                .tag("outcome", "in_progress")
                .counters()
                .stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    @RestController
    static class Plain {
        @Idempotent("pay")
        @PostMapping
        String pay() {
            return "";
        }
    }

    @RestController
    static class Many {
        @Idempotent("pay")
        @PostMapping
        Flux<String> pay() {
            return Flux.empty();
        }
    }

    @RestController
    static class Transactional {
        @Idempotent(value = "pay", transactional = true)
        @PostMapping
        Mono<String> pay() {
            return Mono.empty();
        }
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(Plain.class, "Return a Mono"),
                Arguments.of(Many.class, "Return a whole value"),
                Arguments.of(Transactional.class, "Remove transactional"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void whatCannotBeGuardedStopsStartUpWithTheCure(Class<?> controller, String cure) {
        new ReactiveWebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
                .withPropertyValues("onceguard.store=memory")
                .withBean(controller)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(cure));
    }
}
