package dev.onceguard.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Moves each {@link Fault} across every {@link Moment} of a guarded WebFlux request. {@code -Dsweep.seed} chooses an order and
 * its times, and {@code -Dsweep.only} is a pattern for the names of the cases to play.
 */
@Tag("full")
class ReactiveSweepTest {
    private static final long SEED = Long.getLong("sweep.seed", 574_450);
    private static final Pattern ONLY = Pattern.compile(System.getProperty("sweep.only", ""));

    @TestFactory
    Stream<DynamicTest> onNetty() {
        return sweep(WebServer.NETTY);
    }

    @TestFactory
    Stream<DynamicTest> onTomcat() {
        return sweep(WebServer.TOMCAT);
    }

    private static Stream<DynamicTest> sweep(WebServer server) {
        Sweep sweep = new Sweep(server);
        Stream<DynamicTest> cases = Case.all(SEED).stream()
                .filter(plan -> ONLY.matcher(server + " " + plan).find())
                .map(plan -> named(server + " " + plan, () -> sweep.play(plan).check()));
        DynamicTest last =
                named(server + " at the end", () -> assertThat(sweep.rig().buffered())
                        .as("the bytes that stay buffered")
                        .isZero());
        return Stream.concat(cases, Stream.of(last)).onClose(sweep::close);
    }

    /** Maven's report leaves out a dynamic test's name, so the failure repeats it. */
    private static DynamicTest named(String name, Runnable test) {
        return dynamicTest(name, () -> {
            try {
                test.run();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + SEED + ", " + name + ": " + e.getMessage(), e);
            }
        });
    }
}
