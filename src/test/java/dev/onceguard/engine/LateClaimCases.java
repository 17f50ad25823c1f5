package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.IN_PROGRESS;
import static dev.onceguard.engine.Cases.UNAVAILABLE;
import static dev.onceguard.engine.Cases.await;
import static dev.onceguard.engine.Cases.throughout;
import static dev.onceguard.engine.Instances.TAKEOVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Steps;
import java.util.List;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/** An attempt that was given up never gets the record, whenever its claim lands. */
@RequiredArgsConstructor
final class LateClaimCases {
    private final Rig rig;

    void addTo(Cases cases) {
        for (String type : List.of("plain", "token", "checkout", "token-checkout")) {
            cases.add("a claim lands after retries that failed before any effect: " + type, () -> afterFailures(type));
            cases.add("a claim lands before its instance can take it back: " + type, () -> beforeItsRelease(type));
            cases.add("a claim lands after a retry that succeeded: " + type, () -> afterSuccess(type));
        }
        for (String type : List.of("plain-brief", "token-brief", "checkout-brief")) {
            cases.add("a claim lands after the retry's record has expired: " + type, () -> afterExpiry(type));
        }
    }

    private void afterFailures(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        line.delayNextWrite();
        String first = order.at(rig.a).outcome();
        line.mend();
        Function<Steps, String> sound = order.work;
        order.work = steps -> {
            throw new Order.Busy();
        };
        // An instance sends what it owes to a record before its own next claim.
        assertThat(order.at(rig.a).outcome()).isEqualTo("500");
        assertThat(order.at(rig.b).outcome()).isEqualTo("500");
        order.work = sound;
        String before = order.state();

        line.land();

        String after = order.state();
        throughout(TAKEOVER, () -> assertThat(order.effects()).isEmpty());
        assertThat(after).isEqualTo(before);
        assertThat(first).isEqualTo(UNAVAILABLE);
        assertThat(order.listed()).isEmpty();
        assertThat(order.at(rig.b).outcome()).isEqualTo("200");
        assertThat(order.effects()).containsOnlyOnce("charge");
    }

    private void beforeItsRelease(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        line.delayNextWrite();
        String first = order.at(rig.a).outcome();

        line.land();
        assertThat(order.state()).as("while the claim stands").isNotIn("key_unknown", "done");
        line.mend();

        throughout(TAKEOVER, () -> assertThat(order.tries).hasValue(0));
        assertThat(first).isEqualTo(UNAVAILABLE);
        await().until(order.at(rig.b)::outcome, "200"::equals);
        assertThat(order.effects()).containsOnlyOnce("charge");
    }

    private void afterSuccess(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        line.delayNextWrite();
        assertThat(order.at(rig.a).outcome()).isIn(UNAVAILABLE, IN_PROGRESS);
        assertThat(order.at(rig.b).outcome()).isEqualTo("200");

        line.land();
        line.mend();

        assertThat(List.of(order.at(rig.a).outcome(), order.at(rig.b).outcome()))
                .containsOnly("200 replay");
        assertThat(order.tries).hasValue(1);
    }

    /** Nothing of the retry is left to stand in its way. */
    private void afterExpiry(String type) {
        Order order = rig.order(type);
        Link.Line line = rig.line(order);
        line.delayNextWrite();
        assertThat(order.at(rig.a).outcome()).isIn(UNAVAILABLE, IN_PROGRESS);
        line.mend();
        assertThat(order.at(rig.a).outcome()).isEqualTo("200");
        order.awaitState("key_unknown");

        line.land();

        throughout(TAKEOVER, () -> assertThat(order.tries).hasValue(1));
        assertThat(order.listed()).isEmpty();
        assertThat(order.state()).isEqualTo("key_unknown");
    }
}
