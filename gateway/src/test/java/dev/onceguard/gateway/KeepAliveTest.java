package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class KeepAliveTest {
    /** Gunicorn's, which is among the shortest. */
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(2);

    private final AtomicInteger runs = new AtomicInteger();

    @Test
    @Timeout(600)
    void pausesAroundTheBackendsLimitLeaveNoOutcomeUnknown() throws InterruptedException {
        try (RawBackend backend = new RawBackend();
                App gateway = Gateways.before(backend)) {
            backend.does(this::serveImpatiently);
            burst(gateway);
            for (int offset : List.of(-100, -5, 5, 100)) {
                Thread.sleep(KEEP_ALIVE.toMillis() + offset);
                burst(gateway);
            }
            assertThat(runs).hasValue(10_000);
        }
    }

    /** The worst timing: it closes an idle connection only as the next request arrives on it. A real one does that now and then. */
    private void serveImpatiently(Wire wire) throws IOException {
        long answered = 0;
        for (String head = wire.readHead(); !head.isEmpty(); head = wire.readHead()) {
            if (answered != 0 && System.nanoTime() - answered > KEEP_ALIVE.toNanos()) {
                return;
            }
            wire.readBody(head);
            runs.incrementAndGet();
            wire.write("HTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\nok");
            answered = System.nanoTime();
        }
    }

    private static void burst(App gateway) {
        List<Set<String>> outcomes = Together.run(8, client -> IntStream.range(0, 250)
                .mapToObj(i -> gateway.post("/orders").newKey().outcome())
                .collect(Collectors.toSet()));
        assertThat(outcomes).containsOnly(Set.of("201"));
    }
}
