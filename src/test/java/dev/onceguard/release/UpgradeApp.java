package dev.onceguard.release;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Release;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URL;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** One route for each way into the guard. It runs on every release too, so what the oldest lacks is conditional. */
@EnableAutoConfiguration
@RestController
@Import({UpgradeApp.Desk.class, UpgradeApp.Rows.class, UpgradeApp.Stepped.class})
@RequiredArgsConstructor
public class UpgradeApp {
    private final IdempotencyGuard guard;
    private final TokenGenerator tokens;
    private final Desk desk;

    public record Order(String item, int count) {}

    /** No two runs give the same. */
    public record Receipt(UUID id, Order order) {}

    private static Receipt work(String job, String script, Order order) {
        Job.named(job).run(script);
        return new Receipt(UUID.randomUUID(), order);
    }

    private static ResponseEntity<Receipt> created(Receipt receipt) {
        return ResponseEntity.created(URI.create("/receipts/" + receipt.id())).body(receipt);
    }

    @Idempotent(value = "order", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/key")
    public ResponseEntity<Receipt> key(
            @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
        return created(work(job, script, order));
    }

    @Idempotent(value = "order", token = true, noRetryFor = SocketTimeoutException.class)
    @PostMapping("/token")
    public ResponseEntity<Receipt> token(
            @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
        return created(work(job, script, order));
    }

    @PostMapping("/bean")
    public ResponseEntity<Receipt> bean(
            @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
        return created(desk.place(job, script, order));
    }

    @PostMapping("/lambda")
    public ResponseEntity<Receipt> lambda(
            @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
        Operation operation =
                Operation.of("order", job).withFingerprint(order).withNoRetryFor(List.of(SocketTimeoutException.class));
        return created(guard.run(operation, Receipt.class, attempt -> work(job, script, order))
                .value());
    }

    @PostMapping("/issue")
    public String issue() {
        return tokens.generatorToken("order").token();
    }

    @PostMapping("/spend")
    public void spend(@RequestParam String token) {
        tokens.checkAndDeleteToken(token);
    }

    @GetMapping("/runs/{job}")
    public int runs(@PathVariable String job) {
        return Job.named(job).runs();
    }

    @PostMapping("/open/{job}")
    public void open(@PathVariable String job) {
        Job.named(job).open();
    }

    /** Where the guard at work came from, and then every place that offers the library's classes. */
    @GetMapping("/origins")
    public List<String> origins() throws IOException {
        return Stream.concat(
                        Stream.of(Release.origin(guard.getClass()).toUri().toURL()),
                        getClass().getClassLoader().resources("dev/onceguard/Idempotent.class"))
                .map(URL::getPath)
                .toList();
    }

    public static class Desk {
        @Idempotent(value = "order", key = "#job", fingerprint = "#order", noRetryFor = SocketTimeoutException.class)
        public Receipt place(String job, String script, Order order) {
            return work(job, script, order);
        }
    }

    @RestController
    @ConditionalOnProperty("upgrade.steps")
    @RequiredArgsConstructor
    public static class Stepped {
        private final Steps steps;

        /** The job counts the runs of the step, and the script is for what follows it. */
        @Idempotent("order")
        @PostMapping("/steps")
        public ResponseEntity<Receipt> steps(
                @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
            Receipt receipt = steps.run(Step.of("charge", Receipt.class), attempt -> work(job, "", order));
            Job.create().run(script);
            return created(receipt);
        }
    }

    @RestController
    @ConditionalOnProperty(name = "onceguard.store", havingValue = "jdbc")
    @RequiredArgsConstructor
    public static class Rows {
        private final JdbcClient sql;

        @Idempotent(value = "order", transactional = true)
        @PostMapping("/row")
        public ResponseEntity<Receipt> row(
                @RequestHeader String job, @RequestHeader(required = false) String script, @RequestBody Order order) {
            sql.sql("INSERT INTO effects VALUES (?)").param(job).update();
            return created(work(job, script, order));
        }
    }
}
