package dev.onceguard.encryption;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.net.SocketTimeoutException;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** One route for each way into the guard. Requests and answers hold a card number. */
@EnableAutoConfiguration
@RestController
@Import({CardApp.Desk.class, CardApp.Rows.class})
@RequiredArgsConstructor
public class CardApp {
    public static final String CARD = "4111111111111111";
    public static final String KEY_A = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
    public static final String KEY_B = "ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8=";

    /** The derived key that each job's last run had. */
    static final Map<String, String> DERIVED_KEYS = new ConcurrentHashMap<>();

    private final IdempotencyGuard guard;
    private final TokenGenerator tokens;
    private final Steps steps;
    private final Desk desk;

    public record Payment(String card) {}

    /** No two runs give the same. */
    public record Receipt(UUID id, String card, String derivedKey) {}

    public static App start(Class<?> source, String keys, String... properties) {
        Stream<String> common = Stream.of(
                "onceguard.encryption.keys=" + keys,
                "onceguard.lease=1h",
                "onceguard.store-timeout=25s",
                "logging.level.org.apache.catalina=OFF",
                "management.endpoints.web.exposure.include=onceguard",
                "management.endpoint.onceguard.access=unrestricted");
        return App.start(source, Stream.concat(common, Stream.of(properties)).toArray(String[]::new));
    }

    private static String header(String name) {
        return ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                .getRequest()
                .getHeader(name);
    }

    private static Receipt charge(Payment payment, Attempt attempt) {
        DERIVED_KEYS.put(header("Job"), attempt.derivedKey());
        Job.named(header("Job")).run(header("Script"));
        return new Receipt(UUID.randomUUID(), payment.card(), attempt.derivedKey());
    }

    /** The error leaves the operation unfinished, so that each retry meets its journal. */
    private static <T> ResponseEntity<T> declined(T body) {
        return ResponseEntity.status(402).body(body);
    }

    @Idempotent(value = "pay", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/key")
    public Receipt key(@RequestBody Payment payment) {
        return charge(payment, guard.currentAttempt());
    }

    @Idempotent(value = "pay", token = true, noRetryFor = SocketTimeoutException.class)
    @PostMapping("/token")
    public Receipt token(@RequestBody Payment payment) {
        return charge(payment, guard.currentAttempt());
    }

    @Idempotent(value = "pay", onDuplicate = OnDuplicate.REJECT, noRetryFor = SocketTimeoutException.class)
    @PostMapping("/reject")
    public Receipt reject(@RequestBody Payment payment) {
        return charge(payment, guard.currentAttempt());
    }

    @Idempotent(value = "pay", onCrash = OnCrash.RERUN)
    @PostMapping("/rerun")
    public Receipt rerun(@RequestBody Payment payment) {
        return charge(payment, guard.currentAttempt());
    }

    @PostMapping("/bean")
    public Receipt bean(@RequestHeader("Idempotency-Key") String key, @RequestBody Payment payment) {
        return desk.pay(URLDecoder.decode(key, UTF_8), payment);
    }

    @Idempotent("pay")
    @PostMapping("/step")
    public ResponseEntity<Receipt> step(@RequestBody Payment payment) {
        Step<Receipt> step = Step.of("charge", Receipt.class).withRetryFor(List.of(IllegalStateException.class));
        return declined(steps.run(step, attempt -> charge(payment, attempt)));
    }

    @Idempotent("pay")
    @PostMapping("/rerun-step")
    public ResponseEntity<Receipt> rerunStep(@RequestBody Payment payment) {
        Step<Receipt> step = Step.of("charge", Receipt.class).withOnCrash(OnCrash.RERUN);
        return declined(steps.run(step, attempt -> charge(payment, attempt)));
    }

    @Idempotent("pay")
    @PostMapping("/void-step")
    public ResponseEntity<String> voidStep(@RequestBody Payment payment) {
        steps.runWithoutResult(Step.of("charge"), attempt -> charge(payment, attempt));
        return declined("charged");
    }

    @PostMapping("/issue")
    public String issue() {
        return tokens.generatorToken("pay").token();
    }

    @RequiredArgsConstructor
    public static class Desk {
        private final IdempotencyGuard guard;

        @Idempotent(value = "pay", key = "#key", fingerprint = "#payment", noRetryFor = SocketTimeoutException.class)
        public Receipt pay(String key, Payment payment) {
            return charge(payment, guard.currentAttempt());
        }
    }

    @RestController
    @ConditionalOnProperty(name = "onceguard.store", havingValue = "jdbc")
    @RequiredArgsConstructor
    public static class Rows {
        private final IdempotencyGuard guard;

        @Idempotent(value = "pay", transactional = true)
        @PostMapping("/transactional")
        public Receipt transactional(@RequestBody Payment payment) {
            return charge(payment, guard.currentAttempt());
        }
    }
}
