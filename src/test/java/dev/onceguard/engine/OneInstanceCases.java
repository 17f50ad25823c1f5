package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.OUTCOME_UNKNOWN;
import static dev.onceguard.engine.Cases.await;
import static dev.onceguard.engine.Cases.throughout;
import static dev.onceguard.engine.Instances.BRIEF;
import static dev.onceguard.engine.Instances.LEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Step;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;

/** What needs no second instance and no fault of the store. */
@RequiredArgsConstructor
final class OneInstanceCases {
    private final App app;

    void addTo(Cases cases) {
        for (String type : List.of("plain-brief", "token-brief")) {
            cases.add("a run in doubt outlasts its retention: " + type, () -> doubtStays(type));
        }
        for (String padding : List.of("", Order.LARGE)) {
            cases.add(
                    "eight retries after a background finish get the receipt, with results of " + padding.length()
                            + " more bytes",
                    () -> eightRetries(padding));
        }
        cases.add("a lookup that is down is in_progress while the background goes on", this::lookupIsDown);
        cases.add(
                "a key that is freed over a possible effect is neither cancelled nor another sender's", this::residue);
    }

    private void residue() {
        Order order = new Order("rerun", app);
        order.work = steps -> order.tries.get() == 1 ? timeOutAfterCharge(order) : "the provider's first answer";
        assertThat(order.at(app).outcome()).isEqualTo("500");

        assertThat(order.status("DELETE").send().text()).contains("in_doubt");
        assertThat(order.at(app).header("X-Api-Key", "another").outcome()).isEqualTo(OUTCOME_UNKNOWN);
        assertThat(order.at(app).outcome()).isEqualTo("200");
    }

    private void doubtStays(String type) {
        Order order = new Order(type, app);
        order.work = steps -> timeOutAfterCharge(order);
        assertThat(order.at(app).outcome()).isEqualTo("500");

        throughout(
                BRIEF.plus(LEASE).plusSeconds(1),
                () -> assertThat(order.at(app).outcome()).isEqualTo(OUTCOME_UNKNOWN));

        assertThat(order.needsPerson()).containsExactly("in_doubt");
        assertThat(order.effects()).containsExactly("charge");
    }

    private static String timeOutAfterCharge(Order order) {
        order.effect("charge");
        throw Order.timeout();
    }

    /** One of them is held before its first step until the other seven have their answers. */
    private void eightRetries(String padding) {
        Order order = new Order("checkout", app);
        order.padding = padding;
        order.work = order::failOnce;
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
        order.awaitState("done");
        Pause slowest = new Pause();
        order.work = steps -> {
            slowest.here();
            return order.chargeAndSave(steps);
        };

        slowest.reach(order.at(app));
        List<Reply> replies = new ArrayList<>(Together.run(7, i -> order.at(app).send()));
        replies.add(slowest.resume());

        assertThat(replies).extracting(Reply::outcome).allMatch(outcome -> outcome.startsWith("200"));
        assertThat(replies)
                .extracting(reply -> reply.json().get("text").asString())
                .containsOnly(order.result("save"));
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void lookupIsDown() {
        Order order = new Order("checkout", app);
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicInteger lookups = new AtomicInteger();
        Step<String> charge = order.step("charge")
                .withLookup(
                        attempt -> {
                            lookups.incrementAndGet();
                            if (down.get()) {
                                throw new SocketTimeoutException("The search is down");
                            }
                            return Optional.of(order.result("charge"));
                        },
                        Duration.ZERO);
        order.work = steps -> {
            steps.run(charge, attempt -> timeOutAfterCharge(order));
            return order.run(steps, "save");
        };

        await().until(() -> {
            assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
            return lookups.get() >= 3;
        });
        assertThat(order.state()).isIn("unfinished", "running");
        assertThat(order.needsPerson()).isEmpty();
        down.set(false);

        order.awaitState("done");
        assertThat(order.at(app).outcome()).isEqualTo("200");
        assertThat(order.effects()).containsExactly("charge", "save");
    }
}
