package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.UNAVAILABLE;
import static dev.onceguard.engine.Cases.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Steps;
import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only Redis promises. */
abstract class RedisEngineContract extends EngineContract {
    private RedisSite redis() {
        return (RedisSite) rig.site;
    }

    @Test
    void aTokenTakesTheRoundTripsOfAKey() {
        List<Order> orders =
                Stream.generate(() -> rig.order("token")).limit(REQUESTS).toList();

        assertThat(List.of(callsForEach(orders, "200"), callsForEach(orders, "200 replay")))
                .isEqualTo(rig.site.roundTrips());
    }

    /** Format 1 took 22 bytes and the answer, which has 6 bytes around a JSON body. The headers are all part of the sender. */
    @ParameterizedTest
    @ValueSource(strings = {"plain", "checkout"})
    void aDoneRecordIsAtMostFortyBytesLargerThanInFormatOne(String type) {
        Order order = rig.order(type);

        Reply reply = order.at(rig.b)
                .header("X-Tenant", "north")
                .header("X-Api-Key", "secret")
                .send();

        assertThat(reply.outcome()).isEqualTo("200");
        assertThat(redis().contents(Rig.PREFIX))
                .filteredOn(row -> row.contains(order.id))
                .singleElement()
                .satisfies(row -> assertThat(row.length())
                        .isLessThanOrEqualTo(22 + 6 + reply.text().length() + 40));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aChargeWhoseRecordWasLostAndWhoseKeyHasGoneOnIsListed(boolean cancels) {
        Order order = rig.order("checkout");
        Pause betweenSteps = begin(order, (pause, steps) -> {
            order.run(steps, "charge");
            order.run(steps, "reserve", pause::here);
            return order.run(steps, "save");
        });
        forget(order);
        order.work = order::chargeAndSave;

        assertThat((cancels ? order.status("DELETE") : order.at(rig.b)).outcome())
                .isEqualTo("200");
        assertThat(betweenSteps.resume().outcome()).isEqualTo(IN_PROGRESS);

        assertThat(order.needsPerson()).containsExactly("late", "late");
    }

    @AfterEach
    void makeRoom() {
        redis().askEach(primary -> primary.configSet("maxmemory", "0"));
    }

    @TestFactory
    List<DynamicTest> onceRedisIsFull() {
        List<Order> done =
                Stream.of("plain", "token", "checkout").map(rig::order).toList();
        for (Order order : done) {
            order.padding = Order.LARGE;
            assertThat(order.at(rig.b).outcome()).isEqualTo("200");
        }
        Order finished = rig.order("checkout");
        finished.work = finished::failOnce;
        assertThat(finished.at(rig.b).outcome()).isEqualTo(IN_PROGRESS);

        Order running = rig.order("plain");
        Pause inRun = begin(running, (pause, steps) -> {
            pause.here();
            return running.effect("charge");
        });
        Order failing = rig.order("token");
        Pause beforeFailure = begin(failing, (pause, steps) -> {
            pause.here();
            throw new Order.Busy();
        });
        Order claimed = rig.order("checkout");
        Pause beforeSteps = begin(claimed, (pause, steps) -> {
            pause.here();
            return claimed.chargeAndSave(steps);
        });
        Order charging = rig.order("checkout");
        Pause inCharge = begin(charging, (pause, steps) -> {
            charging.run(steps, "charge", pause::here);
            return charging.run(steps, "save");
        });
        Order declined = rig.order("checkout");
        Pause beforeDecline = begin(declined, (pause, steps) -> {
            declined.run(steps, "reserve", pause::here);
            throw new Order.Declined();
        });
        finished.awaitState("done");
        Order lost = rig.order("checkout");
        Pause inLostCharge = begin(lost, (pause, steps) -> lost.run(steps, "charge", pause::here));
        forget(lost);
        assertThat(lost.status("DELETE").outcome()).isEqualTo("200");
        AtomicBoolean full = new AtomicBoolean();
        Order unfinished = rig.order("checkout");
        unfinished.work = steps -> {
            unfinished.run(steps, "charge");
            return unfinished.run(steps, "save", () -> {
                if (!full.get()) {
                    throw new Order.Busy();
                }
            });
        };
        assertThat(unfinished.at(rig.b).outcome()).isEqualTo(IN_PROGRESS);

        redis().askEach(primary -> primary.configSet("maxmemory", "1"));
        full.set(true);

        Cases cases = new Cases();
        for (String type : List.of("plain", "checkout")) {
            cases.add("a new key is refused: " + type, () -> {
                Order order = rig.order(type);
                assertThat(order.at(rig.b).outcome()).isEqualTo(UNAVAILABLE);
                assertThat(order.tries).hasValue(0);
            });
        }
        done.forEach(order -> cases.add(
                "a replay works: " + order.type,
                () -> assertThat(order.at(rig.b).outcome()).isEqualTo("200 replay")));
        cases.add(
                "what the background has finished gives its receipt",
                () -> assertThat(finished.at(rig.b).outcome()).isEqualTo("200"));
        cases.add("a run stores its answer", () -> ends(running, inRun, "charge"));
        cases.add("a claim goes through its steps", () -> ends(claimed, beforeSteps, "charge", "save"));
        cases.add("a large result does not halt a payment", () -> ends(charging, inCharge, "charge", "save"));
        cases.add("a failure puts its token back", () -> {
            assertThat(beforeFailure.resume().outcome()).isEqualTo("500");
            assertThat(failing.state()).isEqualTo("key_unknown");
            assertThat(redis().askEach(primary -> primary.keys(Rig.PREFIX + failing.key)))
                    .anyMatch(keys -> !keys.isEmpty());
        });
        cases.add("a decline is undone", () -> {
            assertThat(beforeDecline.resume().outcome()).isEqualTo("402");
            assertThat(declined.effects()).containsExactly("reserve", "undo reserve");
        });
        cases.add("a late result is listed", () -> {
            inLostCharge.resume();
            assertThat(lost.needsPerson()).containsExactly("late");
        });
        cases.add("the background goes on", () -> {
            await().atMost(Instances.TAKEOVER.multipliedBy(3)).until(unfinished::state, "done"::equals);
            assertThat(unfinished.effects()).containsExactly("charge", "save");
        });
        return cases.tests();
    }

    /** As if Redis had lost its record. */
    private void forget(Order order) {
        redis().askEach(primary -> primary.keys(Rig.PREFIX + "{" + order.names().get(0) + "}").stream()
                .map(primary::del)
                .toList());
    }

    private Pause begin(Order order, BiFunction<Pause, Steps, String> work) {
        Pause pause = new Pause();
        order.padding = Order.LARGE;
        order.work = steps -> work.apply(pause, steps);
        pause.reach(order.at(rig.b));
        return pause;
    }

    private void ends(Order order, Pause pause, String... effects) {
        assertThat(pause.resume().outcome()).isEqualTo("200");
        assertThat(order.at(rig.b).outcome()).isEqualTo("200 replay");
        assertThat(order.effects()).containsExactly(effects);
    }
}
