package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.OUTCOME_UNKNOWN;
import static dev.onceguard.engine.Cases.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.OnCrash;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.testing.App;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** What a later try does with the steps and the values of an earlier one. */
record PathCases(App app) {
    /** As an SDK's own class, it has no way back from JSON. */
    static final class SdkCharge {
        private final String id;

        SdkCharge(String id) {
            this.id = id;
        }
    }

    void addTo(Cases cases) {
        cases.add("every try and the receipt have the value that was remembered", this::remembered);
        cases.add("every try goes on without a value that the first went on without", this::passedValue);
        cases.add("a value is not stored by itself", this::askedAgain);
        cases.add("a value that cannot come back is refused before the next effect", this::unstorable);
        for (String type : List.of("checkout", "plain")) {
            cases.add("a step with a new id in its name is not called: " + type, () -> renamed(type));
        }
        cases.add("a step that is inserted waits for a person, who lets it go on", this::inserted);
        cases.add("work that fell back to a second provider does not try the first again", this::fallback);
        cases.add("a keyed step in doubt is called again, and all is undone", this::keyedUndo);
        cases.add("a keyed step needs no lag to go forward", this::keyedForward);
        cases.add("any other step waits out two minutes", this::usualLag);
        cases.add("a keyed step is not called after the retention", this::keyedTooLate);
        cases.add("a key supplies a result that could not be stored", this::sdkResult);
        cases.add("a step that turns out to have had no effect is no point of no return", () -> lookedUp(false));
        cases.add("a step that turns out to have had its effect is one", () -> lookedUp(true));
    }

    private Order order(String type) {
        return new Order(type, app);
    }

    private void remembered() {
        Order order = order("checkout");
        List<String> seen = new CopyOnWriteArrayList<>();
        order.work = steps -> {
            seen.add(steps.remember("number", String.class, () -> UUID.randomUUID() + Order.LARGE));
            order.failOnce(steps);
            return steps.remember("at", Integer.class, order.tries::get).toString();
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
        order.awaitEvents(Reason.FINISHED);

        assertThat(order.at(app).send().json().get("text").asString()).isEqualTo("2");
        assertThat(seen).hasSize(3).containsOnly(seen.get(0));
    }

    private void passedValue() {
        Order order = order("checkout");
        List<ZonedDateTime> times = new CopyOnWriteArrayList<>();
        order.work = steps -> {
            times.add(steps.remember("at", ZonedDateTime.class, () -> ZonedDateTime.now(ZoneId.of("Asia/Shanghai"))));
            try {
                steps.remember("coupon", String.class, () -> {
                    if (order.tries.get() == 1) {
                        throw new Order.Busy();
                    }
                    return order.effect("discount");
                });
            } catch (Order.Busy | StepFailedException e) {
                // The customer pays the full price.
            }
            return order.failOnce(steps);
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(Reason.FINISHED);

        assertThat(order.effects()).containsExactly("charge", "save");
        assertThat(Set.copyOf(times)).hasSize(1);
    }

    private void askedAgain() {
        Order order = order("plain");
        order.work = steps -> {
            order.run(steps, "charge");
            int asked = steps.remember("check", Integer.class, order.tries::get);
            steps.remember("read", String.class, () -> {
                if (asked == 1) {
                    throw Order.timeout();
                }
                return "";
            });
            return "asked on try " + asked;
        };

        assertThat(order.at(app).outcome()).isEqualTo("500");
        assertThat(order.at(app).send().text()).contains("asked on try 2");
    }

    private void unstorable() {
        Order order = order("checkout");
        order.work = steps -> {
            order.run(steps, "reserve");
            steps.remember("quote", SdkCharge.class, () -> new SdkCharge("q"));
            return order.run(steps, "charge");
        };

        assertThat(order.at(app).outcome()).isEqualTo("500");
        assertThat(order.effects()).containsExactly("reserve", "undo reserve");
    }

    private void renamed(String type) {
        Order order = order(type);
        order.work = steps -> {
            steps.run(Step.of("charge:" + UUID.randomUUID(), String.class), attempt -> order.effect("charge"));
            throw new Order.Busy();
        };
        order.at(app).send();

        assertThat(List.of(order.at(app).onceEnded().outcome(), order.at(app).outcome()))
                .containsOnly(OUTCOME_UNKNOWN);
        assertThat(order.effects()).containsExactly("charge");
        assertThat(order.listed())
                .extracting(entry -> entry.get("cause").asString())
                .containsExactly("off_path");

        // A person's leave covers only the effects that they have seen.
        order.settle(null, "go_on");
        await().until(() -> order.at(app).outcome().equals(OUTCOME_UNKNOWN));
        assertThat(order.effects()).containsExactly("charge", "charge");
    }

    private void inserted() {
        Order order = order("checkout");
        order.work = steps -> {
            if (order.tries.get() > 1) {
                steps.remember("number", String.class, () -> order.effect("number"));
            }
            return order.failOnce(steps);
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
        order.awaitEvents(Reason.NEEDS_PERSON);
        assertThat(order.effects()).containsExactly("charge");

        order.settle(null, "go_on");

        order.awaitEvents(Reason.NEEDS_PERSON, Reason.FINISHED);
        assertThat(order.effects()).containsExactly("charge", "number", "save");
        assertThat(order.listed()).isEmpty();
    }

    private void fallback() {
        Order order = order("plain");
        order.work = steps -> {
            try {
                order.run(steps, "first provider", () -> {
                    if (order.tries.get() == 1) {
                        throw new Order.Busy();
                    }
                });
            } catch (Order.Busy | StepFailedException e) {
                return order.failOnce(steps);
            }
            return order.run(steps, "save");
        };

        assertThat(List.of(order.at(app).outcome(), order.at(app).outcome())).containsExactly("500", "200");
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void keyedUndo() {
        Order order = order("checkout-short");
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            provider.timesOut = !order.state().equals("undoing");
            order.run(steps, "reserve");
            return provider.charge(steps);
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(Reason.TIME_RAN_OUT);

        assertThat(order.effects()).containsExactly("reserve", "charge", "undo charge", "undo reserve");
    }

    private void keyedForward() {
        Order order = order("plain");
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            provider.timesOut = order.tries.get() == 1;
            return steps.run(provider.step().withLookup(attempt -> Optional.empty()), provider::call);
        };

        assertThat(List.of(order.at(app).outcome(), order.at(app).outcome())).containsExactly("500", "200");
        assertThat(order.effects()).containsExactly("charge");
    }

    private void usualLag() {
        Order order = order("plain");
        order.work =
                steps -> steps.run(Step.of("charge", String.class).withLookup(attempt -> Optional.empty()), attempt -> {
                    order.effect("charge");
                    throw Order.timeout();
                });
        assertThat(order.at(app).outcome()).isEqualTo("500");

        Cases.throughout(
                Instances.TAKEOVER, () -> assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS));
        assertThat(order.effects()).containsExactly("charge");
    }

    private void keyedTooLate() {
        Order order = order("checkout-brief");
        KeyedProvider provider = new KeyedProvider(order);
        provider.timesOut = true;
        order.work = provider::charge;
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);
        order.awaitEvents(Reason.NEEDS_PERSON);
        int calls = provider.calls.get();

        await().until(() -> order.status("DELETE").send().status() == 202);

        await().until(order::needsPerson, states -> states.contains("stuck"));
        assertThat(provider.calls).hasValue(calls);
    }

    private void sdkResult() {
        Order order = order("plain");
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            SdkCharge charge = steps.run(
                    Step.of("sdk", SdkCharge.class).withOnCrash(OnCrash.RERUN),
                    attempt -> new SdkCharge(provider.call(attempt)));
            order.run(steps, "save", () -> {
                if (order.tries.get() == 1) {
                    throw new Order.Busy();
                }
            });
            return charge.id;
        };

        assertThat(order.at(app).outcome()).isEqualTo("500");
        assertThat(order.at(app).send().text()).contains(order.result("charge"));
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    /** Its lookup is down until the time has run out. */
    private void lookedUp(boolean saved) {
        Order order = order("checkout-short");
        AtomicBoolean up = new AtomicBoolean();
        order.work = steps -> {
            up.compareAndSet(false, order.state().equals("undoing"));
            order.run(steps, "charge");
            return steps.run(
                    Step.of("save", String.class)
                            .withLookup(
                                    attempt -> {
                                        if (!up.get()) {
                                            throw Order.timeout();
                                        }
                                        return Optional.of("saved").filter(found -> saved);
                                    },
                                    Duration.ZERO),
                    attempt -> {
                        throw Order.timeout();
                    });
        };
        assertThat(order.at(app).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(saved ? Reason.FINISHED : Reason.TIME_RAN_OUT);

        assertThat(order.effects()).isEqualTo(saved ? List.of("charge") : List.of("charge", "undo charge"));
    }
}
