package dev.onceguard.service.lab;

import static org.awaitility.Awaitility.await;

import dev.onceguard.service.StandInWork;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientPauseMode;

/** Requests to the lab, and a way to make two of them meet. */
final class LabCalls {
    /** A look for due checkouts would be held by {@link #raceAtRedis} too, and be counted as one of the two requests. */
    static final String NO_POLLING = "onceguard.finishing.threads=0";

    private LabCalls() {}

    /** A new token, followed by the parameter that names its strategy. */
    static String token(Server server, String strategy) {
        String token = server.get("/idempotent/generatorToken?businessType=create_order&strategy=" + strategy)
                .send()
                .json()
                .get("token")
                .asString();
        return token + "&strategy=" + strategy;
    }

    static Call spend(Server server, String strategy) {
        return TokenService.spend(server, token(server, strategy));
    }

    /** Whether a thread of this JVM is inside the stand-in work. Asking the service would take the track from a race. */
    static boolean workIsRunning() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getClassName().equals(StandInWork.class.getName()));
    }

    /** Redis is the latch: it lets reads through and holds writes until both requests have got that far. */
    static List<String> raceAtRedis(RedisProcess server, Call one, Call two) {
        try (Jedis latch = server.client()) {
            latch.clientPause(10_000, ClientPauseMode.WRITE);
            List<CompletableFuture<Reply>> replies = List.of(one.start(), two.start());
            await().pollInterval(Duration.ofMillis(10))
                    .until(() -> latch.info("clients").contains("blocked_clients:2"));
            latch.clientUnpause();
            return replies.stream().map(reply -> reply.join().outcome()).toList();
        }
    }
}
