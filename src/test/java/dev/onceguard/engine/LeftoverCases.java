package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.await;
import static dev.onceguard.engine.Instances.BRIEF;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/** No page, argument or result outlives its operation's retention or its erasing, and a repeat writes none. */
@RequiredArgsConstructor
final class LeftoverCases {
    /** Far less than any life that a row gets by mistake, which is a day or a month. */
    private static final Duration SOON = BRIEF.plusSeconds(10);

    private final Rig rig;

    void addTo(Cases cases) {
        cases.add("repeats of a large checkout leave no copy", this::repeats);
        cases.add("a double click under waitFor leaves no copy", this::doubleClick);
        addEnding(cases, "its first try", this::firstTry);
        addEnding(cases, "forty steps", this::fortySteps);
        addEnding(cases, "the background", this::background);
        addEnding(cases, "the background and a retry", order -> {
            background(order);
            assertThat(order.at(rig.a).outcome()).isEqualTo("200");
        });
        addEnding(cases, "a decline", this::decline);
        addEnding(cases, "a cancel", this::cancel);
        addEnding(cases, "a retry of a first step that was never stored", order -> lostWrite(order, "charge"));
        addEnding(cases, "a retry of a result that was never stored", order -> lostWrite(order, "save"));
    }

    private void addEnding(Cases cases, String name, Consumer<Order> ending) {
        cases.add("nothing outlives the retention after " + name, () -> {
            Order order = large("checkout-brief");
            ending.accept(order);
            awaitNoCopy(order);
        });
        cases.add("nothing outlives erasing after " + name, () -> {
            Order order = large("checkout");
            ending.accept(order);
            assertThat(order.erase().outcome()).isEqualTo("200");
            awaitNoCopy(order);
        });
    }

    private Order large(String type) {
        Order order = rig.order(type);
        order.padding = Order.LARGE;
        return order;
    }

    private void awaitNoCopy(Order order) {
        await().atMost(SOON)
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(() -> assertThat(rig.copies(order)).as("copies").isZero());
    }

    private void repeats() {
        Order order = large("checkout");
        firstTry(order);
        long copies = rig.copies(order);

        for (int i = 0; i < 5; i++) {
            assertThat(order.at(rig.a).outcome()).isEqualTo("200 replay");
        }

        assertThat(rig.copies(order)).isPositive().isLessThanOrEqualTo(copies);
        assertThat(order.erase().outcome()).isEqualTo("200");
        awaitNoCopy(order);
    }

    private void doubleClick() {
        Order order = large("checkout-waiting");
        Pause pause = new Pause();
        order.work = steps -> order.run(steps, "charge", pause::here);
        pause.reach(order.at(rig.a));
        assertThat(rig.copies(order)).isOne();

        assertThat(order.at(rig.b).outcome()).isEqualTo(IN_PROGRESS);

        long copies = rig.copies(order);
        assertThat(pause.resume().outcome()).isEqualTo("200");
        assertThat(copies).isOne();
    }

    private void firstTry(Order order) {
        assertThat(order.at(rig.a).outcome()).isEqualTo("200");
    }

    /** More entries than a record holds by itself, each with a small result. */
    private void fortySteps(Order order) {
        order.padding = "";
        order.work = steps -> {
            IntStream.range(0, 40).forEach(line -> order.run(steps, "line " + line));
            return order.failOnce(steps);
        };
        finishInBackground(order);
    }

    private void background(Order order) {
        order.work = order::failOnce;
        finishInBackground(order);
    }

    private void finishInBackground(Order order) {
        assertThat(order.at(rig.a).outcome()).isEqualTo(IN_PROGRESS);
        await().until(order::state, List.of("done", "key_unknown")::contains);
        assertThat(order.effects()).containsOnlyOnce("charge", "save");
    }

    private void decline(Order order) {
        order.work = steps -> {
            order.run(steps, "reserve");
            throw new Order.Declined();
        };
        assertThat(order.at(rig.a).outcome()).isEqualTo("402");
    }

    private void cancel(Order order) {
        order.work = steps -> {
            order.run(steps, "charge");
            throw new Order.Busy();
        };
        assertThat(order.at(rig.a).outcome()).isEqualTo(IN_PROGRESS);
        assertThat(rig.copies(order)).isPositive();
        await().until(() -> order.status("DELETE").send().status() < 300);
        await().until(order::state, List.of("cancelled", "key_unknown")::contains);
        assertThat(order.effects()).containsExactly("charge", "undo charge");
    }

    /** A's write of its record is lost, though any page that went ahead of it is not. */
    private void lostWrite(Order order, String before) {
        Link.Line line = rig.line(order);
        order.work = steps -> {
            boolean first = order.tries.get() == 1;
            if (first && before.equals("charge")) {
                line.cut();
            }
            order.run(steps, "charge", () -> {
                if (first) {
                    line.cut();
                }
            });
            return order.run(steps, "save");
        };
        assertThat(order.at(rig.a).send().status()).isGreaterThan(400);
        await().until(() -> order.at(rig.b).send().status() == 200);
        line.mend();
        assertThat(order.at(rig.a).outcome()).isEqualTo("200 replay");
    }
}
