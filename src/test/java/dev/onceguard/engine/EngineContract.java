package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;

/** What the engine does under faults, and what it asks of its store. It knows only the API, HTTP and the store's raw rows. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EngineContract {
    static final int REQUESTS = 30;

    @AutoClose
    Rig rig;

    abstract Site site();

    /** How many steps make a long operation. */
    int manySteps() {
        return 1000;
    }

    int manyDue() {
        return 600;
    }

    @BeforeAll
    void start() {
        rig = new Rig(site());
    }

    @TestFactory
    List<DynamicTest> underFaults() {
        Cases cases = new Cases();
        new OneInstanceCases(rig.b).addTo(cases);
        new LateClaimCases(rig).addTo(cases);
        new CutLinkCases(rig).addTo(cases);
        return cases.tests();
    }

    @TestFactory
    List<DynamicTest> leftovers() {
        Cases cases = new Cases();
        new LeftoverCases(rig).addTo(cases);
        return cases.tests();
    }

    @TestFactory
    List<DynamicTest> checkouts() {
        Cases cases = new Cases();
        new DeclineCases(rig.b).addTo(cases);
        new PathCases(rig.b).addTo(cases);
        new PendingCases(rig).addTo(cases);
        return cases.tests();
    }

    /** By itself, since it starts applications and fills the store, which could cost another case its lease. */
    @Tag("full")
    @Test
    void dueOperationsUnderAKeyThatAnInstanceLacksLeaveItIdle() {
        new ForeignWorkCase(rig.site, manyDue()).run();
    }

    @Test
    void aFirstRequestAndAReplayKeepTheirRoundTrips() {
        // What an earlier test has left it owing would count too.
        rig.link.mendAll();
        await().until(rig.a.bean(Engine.class)::isIdle);
        List<Order> orders =
                Stream.generate(() -> rig.order("plain")).limit(REQUESTS).toList();

        assertThat(List.of(callsForEach(orders, "200"), callsForEach(orders, "200 replay")))
                .isEqualTo(rig.site.roundTrips());
    }

    /** Rounded, since a timer may make a call meanwhile. */
    int callsForEach(List<Order> orders, String outcome) {
        Link.Traffic traffic = rig.link.during(() ->
                orders.forEach(order -> assertThat(order.at(rig.a).outcome()).isEqualTo(outcome)));
        return Math.round((float) traffic.calls() / orders.size());
    }

    @Test
    void aStoreThatNeverHadStepRecordsIsNotAskedForThem() {
        await().atMost(Instances.TAKEOVER.multipliedBy(3)).untilAsserted(() -> {
            Order order = rig.order("steps");
            Link.Line oldRecord = rig.link.line(List.of(Order.digest("step", order.type, "", order.key, "charge")));
            assertThat(order.at(rig.a).outcome()).isEqualTo("200");
            assertThat(oldRecord.calls).hasValue(0);
        });
    }

    @Tag("full")
    @Test
    void replayingAndUndoingTenTimesTheStepsTakesTenTimesTheCallsAndBytes() {
        Link.Traffic few = replayAndUndo(manySteps() / 10);
        Link.Traffic many = replayAndUndo(manySteps());

        assertThat(many.calls()).as("calls, against " + few).isLessThan(12 * few.calls());
        assertThat(many.bytes()).as("bytes, against " + few).isLessThan(15 * few.bytes());
    }

    private Link.Traffic replayAndUndo(int count) {
        Order order = rig.order("steps");
        AtomicInteger calls = new AtomicInteger();
        AtomicInteger undos = new AtomicInteger();
        order.work = steps -> {
            IntStream.range(0, count)
                    .forEach(line -> steps.run(
                            Step.of("line " + line, Integer.class).withUndo((made, attempt) -> undos.incrementAndGet()),
                            attempt -> calls.incrementAndGet()));
            throw order.tries.get() == 1 ? new Order.Busy() : new Order.Declined();
        };
        assertThat(order.at(rig.a).outcome()).isEqualTo("500");

        Link.Traffic traffic =
                rig.link.during(() -> assertThat(order.at(rig.a).outcome()).isEqualTo("402"));

        assertThat(List.of(calls.get(), undos.get())).containsOnly(count);
        return traffic;
    }
}
