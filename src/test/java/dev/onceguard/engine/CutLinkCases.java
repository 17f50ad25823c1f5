package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.OUTCOME_UNKNOWN;
import static dev.onceguard.engine.Cases.UNAVAILABLE;
import static dev.onceguard.engine.Cases.await;
import static dev.onceguard.engine.Cases.throughout;
import static dev.onceguard.engine.Instances.BRIEF;
import static dev.onceguard.engine.Instances.TAKEOVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import java.net.SocketTimeoutException;
import java.util.List;
import lombok.RequiredArgsConstructor;

/** A loses its store at each point of an operation. Its client's answer is true, and whatever stands is ended or listed. */
@RequiredArgsConstructor
final class CutLinkCases {
    private final Rig rig;

    void addTo(Cases cases) {
        for (String type : List.of("checkout", "checkout-waiting", "token-checkout")) {
            cases.add("a claim that gets no reply starts nothing: " + type, () -> silentClaim(type));
            cases.add("a first step that gets no reply is finished: " + type, () -> silentFirstStep(type));
        }
        for (String type : List.of("checkout", "token-checkout")) {
            cases.add("a claim with no step is free once it has lapsed: " + type, () -> lapsedClaimIsFree(type));
        }
        cases.add("a claim with no step can be cancelled once it has lapsed", this::lapsedClaimIsCancelled);
        for (String step : List.of("charge", "save")) {
            cases.add("with no finishWithin, an outage before " + step + " is in_progress", () -> outageBefore(step));
        }
        for (String type : List.of("plain-brief", "token-brief")) {
            cases.add("a lapsed run outlasts its retention: " + type, () -> lapsedRunStays(type));
        }
        cases.add("a late charge beside a second provider's is diverged", this::secondProvider);
        cases.add("the late owner of a record that has gone is listed, and saves nothing", () -> gone(false));
        cases.add("the late owner of a record that has gone is listed, and refunds nothing", () -> gone(true));
        cases.add("a takeover that fails does not let its key be cancelled", this::failedTakeover);
        cases.add("an outage between two guarded calls is in_progress", () -> nested(true, IN_PROGRESS));
        cases.add("an outage before the first guarded call starts nothing", () -> nested(false, UNAVAILABLE));
    }

    private void failedTakeover() {
        Order order = rig.order("rerun");
        Link.Line line = rig.line(order);
        Pause pause = new Pause();
        order.work = steps -> {
            pause.here();
            return order.effect("charge");
        };
        pause.reach(order.at(rig.a));
        line.cut();
        order.awaitState("in_doubt");
        order.work = steps -> {
            throw new Order.Busy();
        };
        assertThat(order.at(rig.b).outcome()).isEqualTo("500");

        assertThat(order.status("DELETE").send().text()).contains("in_doubt");
        line.mend();
        assertThat(pause.resume().outcome()).isEqualTo("200");
    }

    private void nested(boolean chargesFirst, String expected) {
        Order order = rig.order("plain");
        rig.link.line(List.of(Order.digest("key", "mail", "", order.key))).cut();
        IdempotencyGuard guard = rig.a.bean(IdempotencyGuard.class);
        order.work = steps -> {
            if (chargesFirst) {
                guard.run(Operation.of("pay", order.key), String.class, attempt -> order.effect("charge"));
            }
            return guard.run(Operation.of("mail", order.key), String.class, attempt -> order.effect("mail"))
                    .value();
        };

        assertThat(order.at(rig.a).outcome()).isEqualTo(expected);
        assertThat(order.status("DELETE").send().status()).isEqualTo(chargesFirst ? 409 : 200);
    }

    private void silentClaim(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        line.loseNextReply();

        String answer = order.at(rig.a).outcome();

        assertThat(order.state()).as("while the claim stands").isNotIn("key_unknown", "done");
        throughout(TAKEOVER, () -> assertThat(order.tries).hasValue(0));
        assertThat(answer).isEqualTo(UNAVAILABLE);
        assertThat(order.needsPerson()).isEmpty();
        assertThat(order.at(rig.b).outcome()).isEqualTo("200");
        line.mend();
        assertThat(order.at(rig.a).outcome()).isEqualTo("200 replay");
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void silentFirstStep(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        order.work = steps -> {
            if (order.tries.get() == 1) {
                line.loseNextReply();
            }
            return order.chargeAndSave(steps);
        };

        assertThat(order.at(rig.a).outcome()).isEqualTo(IN_PROGRESS);

        order.awaitState("done");
        line.mend();
        assertThat(order.at(rig.a).outcome()).isEqualTo("200");
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private Pause lapseBeforeTheFirstStep(Order order, Link.Line line) {
        Pause pause = new Pause();
        order.work = steps -> {
            pause.here();
            return order.chargeAndSave(steps);
        };
        pause.reach(order.at(rig.a));
        line.cut();
        throughout(TAKEOVER, () -> assertThat(order.tries).hasValue(1));
        assertThat(order.needsPerson()).isEmpty();
        assertThat(rig.copies(order)).isZero();
        return pause;
    }

    private void lapsedClaimIsFree(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        Pause pause = lapseBeforeTheFirstStep(order, line);

        assertThat(order.at(rig.b, "another request").outcome()).isEqualTo("200");

        line.mend();
        assertThat(pause.resume().status()).isGreaterThan(400);
        assertThat(order.at(rig.a, "another request").outcome()).isEqualTo("200 replay");
        assertThat(order.effects()).containsExactly("charge", "save");
        assertThat(order.listed()).isEmpty();
    }

    private void lapsedClaimIsCancelled() {
        Order order = rig.order("checkout");
        Link.Line line = rig.line(order);
        Pause pause = lapseBeforeTheFirstStep(order, line);

        assertThat(order.status("DELETE").outcome()).isEqualTo("200");

        line.mend();
        assertThat(pause.resume().status()).isGreaterThan(400);
        assertThat(order.state()).isEqualTo("cancelled");
        assertThat(order.effects()).isEmpty();
    }

    private void outageBefore(String step) {
        Order order = rig.order("steps");
        Link.Line line = rig.line(order);
        order.work = steps -> {
            for (String name : List.of("charge", "save")) {
                if (name.equals(step) && order.tries.get() == 1) {
                    line.cut();
                }
                order.run(steps, name);
            }
            return "receipt";
        };

        assertThat(order.at(rig.a).outcome()).isEqualTo(IN_PROGRESS);

        assertThat(order.effects()).doesNotContain(step);
        line.mend();
        assertThat(order.at(rig.b).onceEnded().outcome()).isEqualTo("200");
        assertThat(order.effects()).containsExactly("charge", "save");
    }

    private void lapsedRunStays(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        Pause pause = new Pause();
        order.work = steps -> {
            String receipt = order.effect("charge");
            pause.here();
            return receipt;
        };
        pause.reach(order.at(rig.a));
        line.cut();
        order.awaitState("in_doubt");

        throughout(BRIEF.plusSeconds(1), () -> assertThat(order.at(rig.b).outcome())
                .isEqualTo(OUTCOME_UNKNOWN));

        assertThat(order.needsPerson()).containsExactly("lapsed");
        line.mend();
        assertThat(pause.resume().outcome()).isEqualTo("200");
        assertThat(order.listed()).isEmpty();
        assertThat(order.effects()).containsExactly("charge");
    }

    private void secondProvider() {
        Order order = rig.order("steps");
        Link.Line line = rig.line(order);
        Pause slowCall = new Pause();
        Step<String> first = order.step("first provider").withLookup(attempt -> {
            throw new SocketTimeoutException("The search is down");
        });
        order.work = steps -> {
            try {
                return steps.run(first, attempt -> {
                    slowCall.here();
                    return order.effect("first provider");
                });
            } catch (IdempotencyException unknown) {
                return order.run(steps, "second provider");
            }
        };
        slowCall.reach(order.at(rig.a));
        line.cut();
        assertThat(order.at(rig.b).onceEnded().outcome()).isEqualTo("200");

        line.mend();
        slowCall.resume();

        assertThat(order.effects()).containsExactly("second provider", "first provider");
        await().atMost(TAKEOVER.multipliedBy(3))
                .untilAsserted(() -> assertThat(order.needsPerson()).containsExactly("diverged"));
    }

    private void gone(boolean declines) {
        Order order = rig.order("checkout-brief");
        Link.Line line = rig.line(order);
        String card = "card of " + order.id;
        Pause betweenSteps = new Pause();
        order.work = steps -> {
            boolean late = order.tries.get() == 1;
            order.run(steps, "charge", () -> {
                if (late) {
                    line.cut();
                }
            });
            betweenSteps.here();
            if (late && declines) {
                throw new Order.Declined();
            }
            return order.run(steps, "save");
        };
        betweenSteps.reach(order.at(rig.a, card));
        await().until(() -> order.effects().contains("save"));
        order.awaitState("key_unknown");

        line.mend();
        String answer = betweenSteps.resume().outcome();

        throughout(TAKEOVER, () -> assertThat(order.effects()).containsExactly("charge", "save"));
        assertThat(order.tries).hasValue(2);
        assertThat(answer).isIn(IN_PROGRESS, OUTCOME_UNKNOWN);
        assertThat(order.needsPerson()).isNotEmpty();
        assertThat(rig.site.contents(Rig.PREFIX)).noneMatch(row -> row.contains(card));
    }
}
