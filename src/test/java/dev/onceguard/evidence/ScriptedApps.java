package dev.onceguard.evidence;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The same handlers of {@link Scripts} on both web stacks. A rule is to guard {@code /ruled}. */
final class ScriptedApps {
    private static final byte[] CHUNK = new byte[1 << 16];

    private ScriptedApps() {}

    record Form(String name) {}

    /** A form that is answered 200 is shown again, with an error. */
    private static ResponseEntity<Void> submit(BindingResult errors, String script, ResponseEntity<Void> page) {
        if (script.endsWith("200")) {
            errors.reject("taken");
        }
        return page;
    }

    @Import({Scripts.class, Scripts.Rows.class, Scripts.Clicks.class})
    @CrossOrigin
    abstract static class Common {
        @ExceptionHandler
        ResponseEntity<Void> upstream(ResourceAccessException e) {
            return ResponseEntity.status(504).build();
        }

        @ExceptionHandler
        ResponseEntity<Void> denied(Scripts.NotYourOrder e) {
            return ResponseEntity.status(403).build();
        }
    }

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Mvc extends Common {
        private final Scripts scripts;

        private ResponseEntity<Void> play(String job, String script) {
            return ResponseEntity.status(scripts.play(job, script)).build();
        }

        @Idempotent("work")
        @PostMapping("/work")
        ResponseEntity<Void> work(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", token = true)
        @PostMapping("/token")
        ResponseEntity<Void> token(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", onCrash = OnCrash.RERUN)
        @PostMapping("/rerun")
        ResponseEntity<Void> rerun(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", retryFor = IllegalStateException.class)
        @PostMapping("/retry-for")
        ResponseEntity<Void> retryFor(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", replayFor = "4xx")
        @PostMapping("/kept")
        ResponseEntity<Void> kept(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @PostMapping("/ruled")
        ResponseEntity<Void> ruled(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent("work")
        @PostMapping("/form")
        ResponseEntity<Void> form(
                Form form, BindingResult errors, @RequestHeader String job, @RequestHeader String script) {
            return submit(errors, script, play(job, script));
        }

        @Idempotent("work")
        @PostMapping("/endless")
        void endless(@RequestHeader String job, HttpServletResponse response) throws IOException {
            Job.named(job).run("");
            while (true) {
                response.getOutputStream().write(CHUNK);
            }
        }
    }

    @EnableAutoConfiguration
    @Import(ReactiveServer.class)
    @RestController
    @RequiredArgsConstructor
    static class WebFlux extends Common {
        private final Scripts scripts;
        private final ReactiveIdempotencyGuard guard;

        /** Only steps and attempts need the guard's own way to block. Other work first waits on another thread. */
        private Mono<ResponseEntity<Void>> play(String job, String script) {
            Supplier<ResponseEntity<Void>> work =
                    () -> ResponseEntity.status(scripts.play(job, script)).build();
            return script.matches(".*(step|derived).*")
                    ? guard.blocking(work::get)
                    : Mono.fromFuture(() -> new CompletableFuture<>().completeOnTimeout(true, 5, MILLISECONDS))
                            .then(Mono.fromSupplier(work).subscribeOn(Schedulers.boundedElastic()));
        }

        @Idempotent("work")
        @PostMapping("/work")
        Mono<ResponseEntity<Void>> work(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", token = true)
        @PostMapping("/token")
        Mono<ResponseEntity<Void>> token(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", onCrash = OnCrash.RERUN)
        @PostMapping("/rerun")
        Mono<ResponseEntity<Void>> rerun(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", retryFor = IllegalStateException.class)
        @PostMapping("/retry-for")
        Mono<ResponseEntity<Void>> retryFor(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent(value = "work", replayFor = "4xx")
        @PostMapping("/kept")
        Mono<ResponseEntity<Void>> kept(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @PostMapping("/ruled")
        Mono<ResponseEntity<Void>> ruled(@RequestHeader String job, @RequestHeader String script) {
            return play(job, script);
        }

        @Idempotent("work")
        @PostMapping("/form")
        Mono<ResponseEntity<Void>> form(
                Form form, BindingResult errors, @RequestHeader String job, @RequestHeader String script) {
            return play(job, script).map(page -> submit(errors, script, page));
        }

        @Idempotent("work")
        @PostMapping("/endless")
        Mono<Void> endless(@RequestHeader String job, ServerHttpResponse response) {
            Job.named(job).run("");
            return response.writeWith(Flux.just(CHUNK)
                    .repeat()
                    .delayElements(Duration.ofMillis(20))
                    .map(response.bufferFactory()::wrap));
        }
    }
}
