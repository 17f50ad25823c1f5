package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.OperationEnded;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.Operations;
import dev.onceguard.Steps;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** A payment that waits for its customer, and the events of an end that no client hears of. */
record PendingCases(Rig rig) {
    void addTo(Cases cases) {
        for (String type : List.of("checkout", "token-checkout")) {
            cases.add("a pending payment is finished when a webhook says so: " + type, () -> confirmed(type));
        }
        cases.add("a pending payment is finished by its client's retry, with no event", this::retried);
        cases.add("a bean method can be pending too", this::beanMethod);
        cases.add("a pending payment is undone by a cancel", this::cancelled);
        cases.add("a pending payment is undone by its deadline", this::expired);
        cases.add("work that is pending before its first step goes on", this::beforeAnyStep);
        cases.add("a listener that fails changes nothing, and keeps no other from being called", this::failingListener);
        cases.add("an end that the store confirms after its client has left is told", this::lateEnd);
    }

    private static AtomicBoolean waitsForCustomer(Order order) {
        AtomicBoolean confirmed = new AtomicBoolean();
        KeyedProvider provider = new KeyedProvider(order);
        order.work = steps -> {
            String number = steps.remember(
                    "number", String.class, () -> UUID.randomUUID().toString());
            provider.charge(steps);
            steps.remember("paid", Boolean.class, () -> requireTrue(confirmed));
            order.run(steps, "save");
            return number;
        };
        return confirmed;
    }

    private static boolean requireTrue(AtomicBoolean confirmed) {
        if (!confirmed.get()) {
            throw new Order.Unconfirmed();
        }
        return true;
    }

    private void assertPending(Order order) {
        Reply reply = order.at(rig.b).send();
        assertThat(List.of(reply.outcome(), reply.header("Idempotent-Pending"))).containsExactly("402", "true");
    }

    private void confirmed(String type) {
        Order order = rig.order(type);
        AtomicBoolean confirmed = waitsForCustomer(order);
        assertPending(order);
        assertThat(order.at(rig.b, "another card").onceEnded().outcome()).isEqualTo("422 key_reused");
        assertThat(order.needsPerson()).isEmpty();
        await().until(() -> order.tries.get() == 4 && order.state().equals("unfinished"));

        confirmed.set(true);
        rig.b.bean(Operations.class).finish(type, null, order.key);

        // Left to itself, the background would wait for 8 s.
        await().atMost(Duration.ofSeconds(5)).until(() -> order.tries.get() == 5);
        order.awaitEvents(Reason.FINISHED);
        assertThat(order.events.get(0).steps())
                .extracting(step -> step.name() + " " + step.state())
                .containsExactly("charge DONE", "save DONE");
        assertThat(order.at(rig.b).outcome()).isEqualTo("200");
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void retried() {
        Order order = rig.order("checkout");
        AtomicBoolean confirmed = waitsForCustomer(order);
        Function<Steps, String> work = order.work;
        // Only a client's try finds it confirmed.
        order.work = steps -> {
            confirmed.set(
                    order.tries.get() > 1 && !Thread.currentThread().getName().startsWith("onceguard"));
            return work.apply(steps);
        };
        assertPending(order);

        assertThat(List.of(
                        order.at(rig.a).onceEnded().outcome(), order.at(rig.a).outcome()))
                .containsExactly("200", "200 replay");
        Cases.throughout(Duration.ofSeconds(1), () -> assertThat(order.events).isEmpty());
    }

    private void beanMethod() {
        Order order = rig.order("desk");
        AtomicBoolean confirmed = waitsForCustomer(order);
        EngineApp.Desk desk = rig.b.bean(EngineApp.Desk.class);
        assertThatThrownBy(() -> desk.pay(order.key, order.id)).isInstanceOf(Order.Unconfirmed.class);

        confirmed.set(true);
        rig.b.bean(Operations.class).finish("desk", null, order.key);

        order.awaitEvents(Reason.FINISHED);
        assertThat(desk.pay(order.key, order.id)).hasSize(36);
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void cancelled() {
        Order order = rig.order("checkout");
        waitsForCustomer(order);
        assertPending(order);

        await().until(() -> order.status("DELETE").send().status() != 409);

        order.awaitEvents(Reason.CANCELLED);
        assertThat(order.effects()).containsExactly("charge", "undo charge");
    }

    private void expired() {
        Order order = rig.order("checkout-short");
        waitsForCustomer(order);
        assertPending(order);

        order.awaitEvents(Reason.TIME_RAN_OUT);

        OperationEnded event = order.events.get(0);
        assertThat(List.of(event.businessType(), event.caller(), event.state()))
                .containsExactly(order.type, "", Operations.State.CANCELLED);
        assertThat(event.steps())
                .extracting(OperationEnded.StepEnd::state)
                .containsExactly(OperationEnded.StepState.UNDONE);
        assertThat(event.toString()).doesNotContain(order.key);
        assertThat(order.effects()).containsExactly("charge", "undo charge");
    }

    private void beforeAnyStep() {
        Order order = rig.order("checkout");
        AtomicBoolean approved = new AtomicBoolean();
        order.work = steps -> {
            steps.remember("approved", Boolean.class, () -> requireTrue(approved));
            return order.chargeAndSave(steps);
        };
        assertPending(order);

        approved.set(true);

        order.awaitEvents(Reason.FINISHED);
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void failingListener() {
        Order order = rig.order("checkout");
        order.work = order::failOnce;
        order.listenerFails = true;
        assertThat(order.at(rig.b).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitEvents(Reason.FINISHED);

        Cases.throughout(Instances.TAKEOVER, () -> assertThat(order.events).hasSize(1));
        assertThat(order.at(rig.b).outcome()).isEqualTo("200");
    }

    private void lateEnd() {
        Order order = rig.order("checkout");
        Link.Line line = rig.line(order);
        order.work = steps -> {
            String receipt = order.chargeAndSave(steps);
            line.cut();
            return receipt;
        };
        assertThat(order.at(rig.a).outcome()).isEqualTo(IN_PROGRESS);

        line.mend();

        order.awaitEvents(Reason.FINISHED);
        assertThat(order.at(rig.b).outcome()).startsWith("200");
    }
}
