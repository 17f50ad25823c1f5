package dev.onceguard.campaign;

import dev.onceguard.Attempt;
import dev.onceguard.Idempotent;
import dev.onceguard.OperationEnded;
import dev.onceguard.Operations;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.Call;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** A checkout that reserves, charges and saves, and ends by itself. An order's id names its reservation and its charge. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
public class FinishingApp {
    static final class Declined extends RuntimeException {}

    static final class Unconfirmed extends RuntimeException {}

    /** It covers the market's lateness and the campaign's longest pause. */
    private static final Duration LAG = Duration.ofSeconds(6);

    private final Steps steps;
    private final Operations operations;
    private final JdbcClient sql;
    private final Environment environment;

    @Idempotent(value = "checkout", finishWithin = "10s", pendingFor = Unconfirmed.class)
    @PostMapping("/checkout")
    @ResponseStatus(HttpStatus.CREATED)
    public String checkout(@RequestHeader("Idempotency-Key") String job, @RequestParam String card) {
        String hold = steps.run(atMarket("reserve", job), attempt -> call("reserve", job, attempt, ""));
        String charge = steps.run(
                atMarket("charge", job).withDeclineFor(List.of(Declined.class)),
                attempt -> call("charge", job, attempt, card));
        if (card.equals("secure")) {
            steps.remember("paid", String.class, () -> Optional.of(call("confirmed", job, job, ""))
                    .filter(paid -> !paid.isEmpty())
                    .orElseThrow(Unconfirmed::new));
        }
        String order = job + "/" + hold + "/" + charge;
        Step<String> save = Step.of("save", String.class).withRetryFor(List.of(IllegalStateException.class));
        return steps.run(
                environment.getProperty("onceguard.store", "").equals("jdbc")
                        ? save.withTransactional(true)
                        : save.withLookup(
                                        attempt -> sql.sql("SELECT id FROM effects WHERE id = ?")
                                                .param(order)
                                                .query(String.class)
                                                .optional(),
                                        LAG)
                                .withUndo((saved, attempt) -> sql.sql("DELETE FROM effects WHERE id = ?")
                                        .param(saved)
                                        .update()),
                attempt -> {
                    Assert.state(
                            !card.equals("cursed")
                                    && ThreadLocalRandom.current().nextInt(10) > 0,
                            "the insert failed");
                    sql.sql("INSERT INTO effects VALUES (?, ?, 0)")
                            .params(job, order)
                            .update();
                    return order;
                });
    }

    /** The provider's webhook. */
    @PostMapping("/confirmed")
    public void confirmed(@RequestHeader("Job") String job) {
        operations.finish("checkout", null, job);
    }

    @EventListener
    public void ended(OperationEnded event) {
        call("tell", event.key(), event.id().toString(), event.state() + " " + event.reason());
    }

    private Step<String> atMarket(String name, String job) {
        return Step.of(name, String.class)
                .withLookup(
                        attempt -> Optional.of(call("find", job, attempt, "")).filter(id -> !id.isEmpty()), LAG)
                .withUndo((id, attempt) -> call(
                        "undo",
                        job,
                        attempt,
                        environment.getProperty("checkout.steps", boolean.class, true) ? id : "nothing"));
    }

    private String call(String action, String job, Attempt attempt, String detail) {
        return call(action, job, attempt.derivedKey(), detail);
    }

    private String call(String action, String job, String key, String detail) {
        String reply = Call.to(environment.getRequiredProperty("provider.port", int.class), "POST", "/" + action)
                .timeout(Market.TIMEOUT)
                .header("Job", job)
                .header("Detail", detail)
                .key(key)
                .send()
                .text();
        if (reply.equals("declined")) {
            throw new Declined();
        }
        return reply;
    }

    @ExceptionHandler(Unconfirmed.class)
    @ResponseStatus(HttpStatus.PRECONDITION_REQUIRED)
    public void unconfirmed() {}

    @ExceptionHandler(Declined.class)
    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    public void declined() {}
}
