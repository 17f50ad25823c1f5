package dev.onceguard.steps;

import dev.onceguard.Attempt;
import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * A checkout of three steps: charge, save and publish. Its receipt is the job, the charge's id and the row's own id. The
 * header {@code Pause} names a point at which the work waits until its job is opened.
 */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
public class CheckoutApp {
    private final Steps steps;
    private final IdempotencyGuard guard;
    private final JdbcClient sql;
    private final Environment environment;

    public static Database database() {
        Database database = LedgerApp.database("postgresql");
        database.sql().sql("ALTER TABLE effects ALTER id TYPE TEXT").update();
        return database;
    }

    @Bean
    static CallerResolver callers() {
        return () -> header("User");
    }

    private static String header(String name) {
        return ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                .getRequest()
                .getHeader(name);
    }

    @Idempotent(value = "checkout", onCrash = OnCrash.RERUN)
    @PostMapping("/checkout")
    @ResponseStatus(HttpStatus.CREATED)
    public String checkout(
            @RequestHeader("Idempotency-Key") String key, @RequestParam(defaultValue = "true") boolean searchable) {
        String job = header("User") == null ? key : header("User") + "/" + key;
        Step<String> plain = Step.of("charge", String.class);
        String charge = step(
                job,
                searchable
                        ? plain.withLookup(
                                attempt ->
                                        Optional.of(call("/find", job, attempt)).filter(id -> !id.isEmpty()),
                                Duration.ZERO)
                        : plain,
                attempt -> call("/charge", job, attempt));

        Step<String> save = Step.of("save", String.class);
        String receipt = step(
                job,
                environment.getProperty("onceguard.store", "").equals("jdbc")
                        ? save.withTransactional(true)
                        : save.withLookup(attempt -> saved(job), Duration.ZERO),
                attempt -> save(job, charge));

        step(
                job,
                Step.of("publish", String.class).withOnCrash(OnCrash.RERUN),
                attempt -> call("/publish", job, attempt));
        return receipt;
    }

    private String step(String job, Step<String> step, Function<Attempt, String> effect) {
        if (!environment.getProperty("checkout.steps", boolean.class, true)) {
            return effect.apply(guard.currentAttempt());
        }
        pauseAt("before " + step.name(), job);
        String result = steps.run(step, attempt -> {
            pauseAt("entering " + step.name(), job);
            String effected = effect.apply(attempt);
            pauseAt("leaving " + step.name(), job);
            return effected;
        });
        pauseAt("after " + step.name(), job);
        return result;
    }

    private static void pauseAt(String point, String job) {
        if (point.equals(header("Pause"))) {
            Job.named(job).run("wait");
        }
    }

    private String save(String job, String charge) {
        if (ThreadLocalRandom.current().nextInt(100)
                < environment.getProperty("checkout.failing-inserts", int.class, 0)) {
            throw new IllegalStateException("the insert failed");
        }
        String receipt = job + "/" + charge + "/" + UUID.randomUUID();
        return sql.sql("INSERT INTO effects VALUES (?, ?, 0) ON CONFLICT DO NOTHING")
                                .params(job, receipt)
                                .update()
                        == 1
                ? receipt
                : saved(job).orElseThrow();
    }

    private Optional<String> saved(String job) {
        return sql.sql("SELECT id FROM effects WHERE job = ?")
                .param(job)
                .query(String.class)
                .optional();
    }

    private String call(String path, String job, Attempt attempt) {
        return Call.to(environment.getRequiredProperty("provider.port", int.class), "POST", path)
                .timeout(Provider.TIMEOUT)
                .header("Job", job)
                .key(attempt.derivedKey())
                .send()
                .text();
    }

    @GetMapping("/paused/{job}")
    boolean paused(@PathVariable String job) {
        return Job.named(job).runs() > 0;
    }

    @PostMapping("/open/{job}")
    void open(@PathVariable String job) {
        Job.named(job).open();
    }
}
