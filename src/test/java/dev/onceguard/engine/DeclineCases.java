package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.OUTCOME_UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A final no, from a step or from the work itself. */
record DeclineCases(App app) {
    void addTo(Cases cases) {
        for (String type : List.of("checkout", "token-checkout", "plain")) {
            cases.add("a decline after a check releases the stock and is told: " + type, () -> decline(type));
        }
        cases.add("a decline past a point of no return calls a person, who can let it go on", this::pastNoReturn);
        cases.add("a decline undoes plain code too", this::plainCode);
        cases.add("a decline says nothing of an earlier call", this::afterDoubt);
        cases.add("a decline after a doubt is settled by a lookup, and ends as cancelled", this::afterDoubtWithLookup);
        cases.add("a decline that the work catches undoes nothing", this::caught);
        cases.add("a decline that the work puts into its own words is still final", this::reworded);
        cases.add(
                "work that returns after a check has failed is listed, and is not told as finished", this::caughtCheck);
        cases.add(
                "a thrown 4xx undoes it",
                () -> ownNo("403", steps -> {
                    throw new ResponseStatusException(HttpStatus.FORBIDDEN);
                }));
        cases.add("a classifier's failure undoes it", () -> ownNo("200", steps -> EngineApp.FAILURE));
        cases.add(
                "a decline that a check finds undoes it",
                () -> ownNo(
                        "402",
                        steps -> steps.remember("paid", String.class, () -> {
                            throw new Order.CardDeclined();
                        })));
        cases.add(
                "a step in a future undoes it",
                () -> ownNo("500", steps -> CompletableFuture.supplyAsync(
                                () -> steps.run(Step.of("pay", String.class), attempt -> "paid"))
                        .join()));
        cases.add("no step of a parallel stream has its effect", this::parallel);
        cases.add("a no that comes before an effect is reached undoes nothing", this::earlyNo);
        cases.add("an error that is kept over an effect is listed", this::keptError);
        cases.add("work that returns after its last step has failed is listed", this::errorPage);
    }

    private Order order(String type) {
        return new Order(type, app);
    }

    private void decline(String type) {
        Order order = order(type);
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            steps.remember("in stock", Boolean.class, () -> true);
            order.run(steps, "reserve");
            return provider.charge(steps);
        };
        provider.declines = true;

        assertThat(order.at(app).outcome()).isEqualTo("402");
        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
        Cases.throughout(Duration.ofSeconds(2), () -> assertThat(provider.calls).hasValue(1));
        assertThat(order.events).isEmpty();

        provider.declines = false;
        assertThat(order.at(app, "another card").outcome()).isEqualTo("200");
    }

    private void plainCode() {
        Order order = order("code");
        KeyedProvider provider = new KeyedProvider(order);
        provider.declines = true;
        Steps steps = app.bean(Steps.class);

        assertThatThrownBy(() -> app.bean(IdempotencyGuard.class)
                        .run(
                                Operation.of("code", order.key),
                                String.class,
                                attempt -> order.run(steps, "reserve") + provider.charge(steps)))
                .isInstanceOf(Order.CardDeclined.class);
        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
    }

    private void pastNoReturn() {
        Order order = order("checkout");
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            steps.run(Step.of("payout", String.class), attempt -> order.effect("payout"));
            return provider.charge(steps);
        };
        provider.declines = true;

        assertThat(List.of(order.at(app).outcome(), order.at(app).outcome())).containsOnly(OUTCOME_UNKNOWN);
        assertThat(order.needsPerson()).containsExactly("stuck");
        order.awaitEvents(Reason.NEEDS_PERSON);
        Cases.throughout(Duration.ofSeconds(2), () -> assertThat(provider.calls).hasValue(1));

        assertThat(order.listed().get(0).get("actions")).hasToString("[\"go_on\",\"close\"]");
        provider.declines = false;
        order.settle(null, "go_on");
        order.awaitEvents(Reason.NEEDS_PERSON, Reason.FINISHED);
        assertThat(order.effects()).containsExactly("payout", "charge");
    }

    private KeyedProvider declinedAfterTimeout(Order order, Function<Step<String>, Step<String>> settings) {
        KeyedProvider provider = new KeyedProvider(order);
        provider.declines = true;
        order.work = steps -> {
            provider.timesOut = order.tries.get() == 1;
            order.run(steps, "reserve");
            return steps.run(settings.apply(provider.step()), provider::call);
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
        return provider;
    }

    private void afterDoubt() {
        Order order = order("checkout");
        KeyedProvider provider = declinedAfterTimeout(order, step -> step);

        order.awaitEvents(Reason.NEEDS_PERSON);
        assertThat(order.at(app).outcome()).isEqualTo(OUTCOME_UNKNOWN);
        assertThat(order.effects()).containsExactly("reserve");

        order.settle("charge", "rerun");
        order.awaitEvents(Reason.NEEDS_PERSON, Reason.DECLINED);
        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
        assertThat(provider.calls).hasValue(2);
    }

    private void afterDoubtWithLookup() {
        Order order = order("checkout");
        KeyedProvider provider = declinedAfterTimeout(
                order, step -> step.withLookup(attempt -> Optional.empty(), Duration.ofSeconds(3)));

        order.awaitEvents(Reason.DECLINED);

        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
        assertThat(List.of(order.state(), order.at(app).outcome())).containsExactly("cancelled", "409 duplicate");
        assertThat(provider.calls).hasValue(2);
    }

    private void caught() {
        Order order = order("checkout");
        KeyedProvider provider = new KeyedProvider(order);
        provider.declines = true;
        order.work = steps -> {
            order.run(steps, "reserve");
            try {
                return provider.charge(steps);
            } catch (Order.CardDeclined | StepFailedException e) {
                return order.run(steps, "invoice");
            }
        };

        assertThat(order.at(app).outcome()).isEqualTo("200");
        assertThat(order.effects()).containsExactly("reserve", "invoice");
        assertThat(order.listed()).isEmpty();
    }

    private void reworded() {
        Order order = order("checkout");
        KeyedProvider provider = new KeyedProvider(order);
        provider.declines = true;
        order.work = steps -> {
            order.run(steps, "reserve");
            try {
                return provider.charge(steps);
            } catch (Order.CardDeclined e) {
                throw new IllegalStateException("The payment failed");
            }
        };

        assertThat(order.at(app).outcome()).isEqualTo("500");
        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
    }

    private void caughtCheck() {
        Order order = order("checkout");
        order.work = steps -> {
            order.failOnce(steps);
            try {
                return steps.remember("paid", String.class, () -> {
                    throw new Order.Unconfirmed();
                });
            } catch (Order.Unconfirmed e) {
                return "Sorry";
            }
        };

        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(Reason.NEEDS_PERSON);
        assertThat(order.needsPerson()).containsExactly("kept_failure");
    }

    private void ownNo(String outcome, Function<Steps, String> afterCharge) {
        Order order = order("checkout");
        order.work = steps -> {
            new KeyedProvider(order).charge(steps);
            return afterCharge.apply(steps);
        };

        Reply reply = order.at(app).send();

        assertThat(List.of(reply.outcome(), reply.header("Idempotent-Outcome"))).containsExactly(outcome, "failed");
        assertThat(order.effects()).containsExactly("charge", "undo charge");
    }

    private void parallel() {
        AtomicInteger payouts = new AtomicInteger();
        ownNo("500", steps -> {
            IntStream.range(0, 64)
                    .parallel()
                    .forEach(seller ->
                            steps.runWithoutResult(Step.of("payout:" + seller), attempt -> payouts.incrementAndGet()));
            return "paid";
        });
        assertThat(payouts).hasValue(0);
    }

    private void earlyNo() {
        Order order = order("checkout");
        order.work = steps -> {
            if (order.tries.get() == 2) {
                throw new ResponseStatusException(HttpStatus.CONFLICT);
            }
            return order.failOnce(steps);
        };

        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(Reason.FINISHED);
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void keptError() {
        Order order = order("kept");
        order.work = steps -> {
            order.run(steps, "gift card");
            steps.runWithoutResult(Step.of("mail"), attempt -> order.effect("mail"));
            return order.run(steps, "charge", () -> {
                throw new Order.Declined();
            });
        };

        assertThat(List.of(order.at(app).outcome(), order.at(app).outcome())).containsExactly("402", "402 replay");
        assertThat(order.needsPerson()).containsExactly("kept_failure");
    }

    private void errorPage() {
        Order order = order("checkout");
        order.work = steps -> {
            try {
                return order.failOnce(steps);
            } catch (Order.Busy e) {
                return "Sorry";
            }
        };

        assertThat(order.at(app).outcome()).isEqualTo("200");
        assertThat(order.needsPerson()).containsExactly("kept_failure");
        order.awaitEvents(Reason.NEEDS_PERSON);
    }
}
