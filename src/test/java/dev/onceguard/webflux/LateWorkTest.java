package dev.onceguard.webflux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Work that goes on after its request has ended. */
@ParameterizedClass
@ValueSource(strings = {"netty", "tomcat"})
@Tag("full")
class LateWorkTest {
    private static final Duration PATIENCE = Duration.ofMillis(100);
    private static final String BODY = "x".repeat(200_000);

    private static FaultProxy toRedis;
    private static App app;

    @Parameter
    String server;

    private final Job job = Job.create();

    @BeforeParameterizedClassInvocation
    static void start(String server) {
        toRedis = new FaultProxy(SharedRedis.ADDRESS.getPort());
        app = App.start(Routes.class, ReactiveServer.properties(server, "spring.data.redis.port=" + toRedis.port()));
        assertThat(Job.create().at(app, "/echo").outcome()).isEqualTo("200");
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
        toRedis.close();
    }

    @EnableAutoConfiguration
    @Import(ReactiveServer.class)
    @RestController
    @RequiredArgsConstructor
    static class Routes {
        private final ReactiveIdempotencyGuard guard;

        @Bean
        @Order(0)
        static WebFilter timeout() {
            return (exchange, chain) -> {
                HttpHeaders headers = exchange.getRequest().getHeaders();
                Job job = Job.named(headers.getFirst("Job"));
                return switch (String.valueOf(headers.getFirst("Timeout"))) {
                    case "soon" -> chain.filter(exchange).timeout(PATIENCE);
                    case "in the work" ->
                        chain.filter(exchange)
                                .timeout(Flux.interval(Duration.ofMillis(10)).filter(tick -> job.runs() > 0));
                    default -> chain.filter(exchange);
                };
            };
        }

        /** Advice around the guard, as a time limiter is. An exception handler answers its timeout. */
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor timeLimiter() {
            var advisor = new NameMatchMethodPointcutAdvisor(
                    (MethodInterceptor) call -> ((Mono<?>) call.proceed()).timeout(PATIENCE));
            advisor.setMappedName("limited");
            advisor.setOrder(0);
            return advisor;
        }

        @ExceptionHandler(TimeoutException.class)
        ResponseEntity<String> timedOut() {
            return ResponseEntity.status(504).body("late");
        }

        @Idempotent("late")
        @PostMapping("/echo")
        Mono<String> echo(
                @RequestHeader("Job") String job,
                @RequestHeader(name = "Script", defaultValue = "") String script,
                ServerWebExchange exchange) {
            return guard.blocking(() -> {
                int run = Job.named(job).run(script);
                exchange.getResponse().getHeaders().set("Work", job);
                return run + " " + exchange.getRequest().getHeaders().getFirst("User") + " "
                        + exchange.getRequest().getCookies().getFirst("user") + " "
                        + exchange.getLocaleContext().getLocale();
            });
        }

        @Idempotent("late")
        @PostMapping("/limited")
        Mono<Integer> limited(@RequestHeader("Job") String job) {
            return guard.blocking(() -> Job.named(job).run("wait"));
        }

        @Idempotent("late")
        @PostMapping("/silent")
        Mono<Void> silent(@RequestHeader("Job") String job, @RequestBody byte[] body) {
            return guard.blocking(() -> Job.named(job).run("wait")).then();
        }

        @Idempotent("late")
        @PostMapping("/lost")
        Mono<Void> lost(@RequestHeader("Job") String job) {
            Job.named(job).run("");
            return Mono.never();
        }
    }

    private static Call as(String user, String language, Call call) {
        return call.header("User", user).header("Cookie", "user=" + user).header("Accept-Language", language);
    }

    @Test
    void aTimeoutDuringTheClaimIsNotTheWorksAnswer() {
        Call call = as("ann", "de", job.at(app, "/echo"));
        toRedis.delayMillis = 150;
        assertThat(call.header("Timeout", "soon").outcome()).isEqualTo("500");
        await().until(() -> job.runs() == 1);
        toRedis.delayMillis = 0;

        Reply retry = call.onceEnded();
        assertThat(List.of(retry.outcome(), retry.text())).containsExactly("200 replay", "1 ann user=ann de");
        assertThat(job.runs()).isOne();
    }

    @Test
    void lateWorkReadsItsOwnRequestAndWritesNobodyElsesResponse() {
        Call call = as("ann", "de", job.at(app, "/echo"));
        assertThat(call.header("Timeout", "in the work")
                        .header("Script", "wait")
                        .outcome())
                .isEqualTo("500");
        Job other = Job.create();
        List<CompletableFuture<Reply>> others = IntStream.range(0, 8)
                .mapToObj(i -> other.begin(
                        as("bob", "fr", other.withoutKey(app, "/echo").newKey()), ""))
                .toList();
        job.open();

        Reply retry = call.onceEnded();
        other.open();
        assertThat(List.of(retry.text(), retry.header("Work"))).containsExactly("1 ann user=ann de", job.id);
        assertThat(others).map(reply -> reply.join().header("Work")).containsOnly(other.id);
    }

    @ParameterizedTest(name = "Redis is {0} ms away")
    @ValueSource(ints = {0, 150})
    void whatAdviceAnswersOnceItHasGivenUpNeverFreesTheKey(int delay) {
        Call call = job.at(app, "/limited");
        toRedis.delayMillis = delay;
        assertThat(call.outcome()).isEqualTo("504");
        await().until(() -> job.runs() == 1);
        toRedis.delayMillis = 0;
        job.open();

        // The advice gives up on any repeat that is slow, too.
        assertThat(await().until(call::outcome, outcome -> !outcome.matches("409 in_progress|504")))
                .isEqualTo("409 duplicate");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aBodyThatWasReadTakesNoRoomOnceItsClientHasLeft() {
        leaveDuringWork("/silent");

        await().until(() -> app.bean(BufferBudget.class).used() == 0);
        job.open();
        assertThat(job.at(app, "/silent").body("text/plain", BODY).onceEnded().outcome())
                .isEqualTo("200 replay");
    }

    @Test
    void workThatCanNeverEndGivesItsRoomBack() {
        leaveDuringWork("/lost");

        await().until(() -> {
            System.gc();
            return app.bean(BufferBudget.class).used() == 0;
        });
    }

    /** A Servlet container sees no disconnect before it writes, so the filter's timeout ends the request. */
    private void leaveDuringWork(String path) {
        assertThat(job.at(app, path)
                        .body("text/plain", BODY)
                        .header("Timeout", "in the work")
                        .outcome())
                .isEqualTo("500");
    }
}
