package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.await;
import static dev.onceguard.engine.Cases.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import java.time.Duration;
import java.util.Base64;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Due work that an instance cannot read costs it next to nothing, and hides none of its own. */
@RequiredArgsConstructor
final class ForeignWorkCase {
    /** Every first try stops after one step. */
    @EnableAutoConfiguration
    @RequiredArgsConstructor
    public static class Payouts {
        private final Steps steps;
        private final Set<String> begun = ConcurrentHashMap.newKeySet();
        private final Set<String> finished = ConcurrentHashMap.newKeySet();

        @Idempotent(value = "payout", key = "#id", finishWithin = "1h")
        public void pay(String id) {
            steps.runWithoutResult(Step.of("debit"), attempt -> {});
            if (begun.add(id)) {
                throw new Order.Busy();
            }
            finished.add(id);
        }

        public Set<String> finished() {
            return finished;
        }
    }

    private static final Duration WINDOW = Duration.ofSeconds(3);

    private final Site site;
    private final int count;

    void run() {
        String key = Base64.getEncoder().encodeToString(new byte[32]);
        // Each first try would log its stack trace. The next instance turns the log on again.
        try (App sealing = start(
                null, "onceguard.encryption.keys=" + key, "onceguard.finishing.threads=0", "logging.level.root=OFF")) {
            IntStream.range(0, count).forEach(i -> begin(sealing, "sealed " + i));
        }
        Link link = new Link();
        try (App plain = start(link)) {
            begin(plain, "own");
            await().untilAsserted(() ->
                    assertThat(plain.bean(Payouts.class).finished()).containsExactly("own"));

            await().atMost(WINDOW.multipliedBy(4).plusSeconds(2)).untilAsserted(() -> assertThat(
                            link.during(() -> throughout(WINDOW, () -> {})).bytes())
                    .as("bytes in " + WINDOW)
                    .isPositive()
                    .isLessThan((long) site.idleBytes() * count));

            begin(plain, "later");
            await().untilAsserted(() ->
                    assertThat(plain.bean(Payouts.class).finished()).containsExactlyInAnyOrder("own", "later"));
        }
    }

    private App start(Link link, String... more) {
        return Instances.start(
                Payouts.class,
                site,
                link,
                Stream.concat(
                                Stream.of("onceguard.key-prefix=payouts:", "spring.main.web-application-type=none"),
                                Stream.of(more))
                        .toArray(String[]::new));
    }

    private static void begin(App app, String id) {
        assertThat(catchThrowable(() -> app.bean(Payouts.class).pay(id))).isInstanceOf(IdempotencyException.class);
    }
}
