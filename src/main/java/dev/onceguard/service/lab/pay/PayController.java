package dev.onceguard.service.lab.pay;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.service.lab.pay.PaymentHistory.How;
import dev.onceguard.service.orders.PaymentProvider;
import dev.onceguard.service.orders.PaymentProvider.Charge;
import io.swagger.v3.oas.annotations.Hidden;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.env.Environment;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;

/**
 * The same payment with the guard and without it. The fault and the number of the try come in headers, which are no part of
 * a fingerprint, so a retry is the same request.
 */
@RestController
@RequestMapping("/lab/payments/{id}")
@Hidden
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
class PayController {
    /** The stand-in books a charge before it waits, so its search has no lag. */
    private static final Duration SHOWS_AT_ONCE = Duration.ZERO;

    static final long AMOUNT = 1290;

    /** Always the stand-in, wherever payments.provider-url points. */
    static final String STAND_IN = "http://127.0.0.1:${local.server.port}/stand-in-provider";

    private final Steps steps;
    private final JdbcClient sql;
    private final PaymentProvider provider;
    private final PaymentProvider slowProvider;

    PayController(Steps steps, JdbcClient sql, Environment environment) {
        this.steps = steps;
        this.sql = sql;
        provider = new PaymentProvider(() -> environment.resolveRequiredPlaceholders(STAND_IN), Duration.ofSeconds(10));
        slowProvider = new PaymentProvider(
                () -> environment.resolveRequiredPlaceholders(STAND_IN + "?delayMillis=3000"), Duration.ofMillis(1500));
    }

    @Idempotent(value = "lab_payment", onCrash = OnCrash.RERUN, retention = "1h")
    @PostMapping("/guarded")
    @ResponseStatus(HttpStatus.CREATED)
    Charge guarded(
            @PathVariable UUID id, @RequestHeader("Lab-Try") int number, @RequestHeader(Fault.HEADER) Fault fault) {
        PaymentHistory story = new PaymentHistory(sql, id);
        Charge charge = story.tell(
                number,
                "charge",
                mark -> steps.run(
                        Step.of("charge", Charge.class)
                                .withLookup(
                                        attempt -> {
                                            mark.accept(How.LOOKED_UP);
                                            return provider.find(attempt.derivedKey());
                                        },
                                        SHOWS_AT_ONCE),
                        attempt -> {
                            mark.accept(How.RAN);
                            return charge(attempt.derivedKey(), id, fault);
                        }));
        return recordStep(steps, story, number, () -> record(sql, charge, fault == Fault.WRITE_FAILS));
    }

    /** It remembers nothing of an earlier try, so each try is a new charge to the provider. */
    @PostMapping("/unguarded")
    @ResponseStatus(HttpStatus.CREATED)
    Charge unguarded(
            @PathVariable UUID id, @RequestHeader("Lab-Try") int number, @RequestHeader(Fault.HEADER) Fault fault) {
        PaymentHistory story = new PaymentHistory(sql, id);
        Charge charge = story.ran(
                number, "charge", () -> charge(UUID.randomUUID().toString().replace("-", ""), id, fault));
        return story.ran(number, "record", () -> record(sql, charge, fault == Fault.WRITE_FAILS));
    }

    private Charge charge(String key, UUID id, Fault fault) {
        return (fault == Fault.PROVIDER_TIMES_OUT ? slowProvider : provider).charge(key, id.toString(), AMOUNT);
    }

    static Charge recordStep(Steps steps, PaymentHistory story, int number, Supplier<Charge> write) {
        return story.tell(
                number,
                "record",
                mark -> steps.run(
                        Step.of("record", Charge.class).withRetryFor(List.of(DataIntegrityViolationException.class)),
                        attempt -> {
                            mark.accept(How.RAN);
                            return write.get();
                        }));
    }

    /** The table takes no row without an amount. */
    static Charge record(JdbcClient sql, Charge charge, boolean fails) {
        sql.sql("INSERT INTO lab_payments (charge_id, amount) VALUES (?, NULLIF(?, 0))")
                .params(charge.chargeId(), fails ? 0 : charge.amount())
                .update();
        return charge;
    }

    @GetMapping("/steps")
    List<PaymentHistory.Line> steps(@PathVariable UUID id) {
        return new PaymentHistory(sql, id).lines();
    }

    @ExceptionHandler(ResourceAccessException.class)
    ProblemDetail providerSilent() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.GATEWAY_TIMEOUT, "The payment provider did not answer.");
    }

    @ExceptionHandler(DataIntegrityViolationException.class)
    ProblemDetail writeFailed() {
        return notRecorded();
    }

    static ProblemDetail notRecorded() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, "The payment was not recorded.");
    }
}
