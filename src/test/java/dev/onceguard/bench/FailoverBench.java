package dev.onceguard.bench;

import static org.awaitility.Awaitility.await;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import dev.onceguard.store.redis.RedisStore;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Patience;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisSentinel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What a planned failover loses. Both drivers and each value of min-replicas go through the same failovers. */
final class FailoverBench {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Duration HOUR = Duration.ofHours(1);

    private FailoverBench() {}

    static void run() {
        try (RedisSentinel redis = new RedisSentinel();
                App jedis = RedisClientApp.start("jedis", redis.with());
                App lettuce = RedisClientApp.start("lettuce", redis.with())) {
            for (int round = 0; round < Integer.getInteger("rounds", 5); round++) {
                measure("SENTINEL FAILOVER", jedis, lettuce, () -> {
                    redis.failOver();
                    redis.awaitHealthy();
                });
                measure("with writes paused", jedis, lettuce, redis::failOverSafely);
            }
        }
    }

    private static void measure(String name, App jedis, App lettuce, Runnable failover) {
        List<Client> clients = new ArrayList<>();
        for (int minReplicas = 0; minReplicas <= 2; minReplicas++) {
            clients.add(new Client("jedis", jedis, minReplicas));
            clients.add(new Client("lettuce", lettuce, minReplicas));
        }
        clients.forEach(Client::awaitGrant);
        failover.run();
        clients.forEach(Client::awaitGrant);
        System.out.println("  " + name);
        clients.forEach(Client::report);
    }

    /** Claims and completes a new key every 100 ms, whether or not the last has been answered. */
    private static final class Client {
        private final String name;
        private final RedisStore store;
        private final TimedStore timed;
        private final List<RecordId> granted = new CopyOnWriteArrayList<>();
        private final List<CompletableFuture<Boolean>> runs = new CopyOnWriteArrayList<>();
        private final Threads.Repeated timer;

        Client(String driver, App app, int minReplicas) {
            name = driver + ", min-replicas " + minReplicas;
            store = new RedisStore(app.bean(RedisConnectionFactory.class), "bench:", TIMEOUT, minReplicas, true);
            timed = new TimedStore(store, TIMEOUT);
            timer = Threads.repeat("load", Duration.ofMillis(100), () -> runs.add(runNewKey()));
        }

        private CompletableFuture<Boolean> runNewKey() {
            RecordId id = RecordId.ofKey("order", "", UUID.randomUUID().toString());
            Slot.Row done = Slot.Row.ofFinal(2, HOUR.toMillis(), new byte[0]);
            Slot.Row running = done.withKind(Slot.Kind.RUNNING).withVersion(1);
            return timed.call(target -> target.swap(id, Slot.EMPTY, running, 0))
                    .thenCompose(held -> {
                        granted.add(id);
                        return timed.call(target -> target.swap(id, running, done, 0));
                    })
                    .handle((held, failure) -> failure == null);
        }

        void awaitGrant() {
            int before = granted.size();
            await().atMost(Patience.START).until(() -> granted.size() > before);
        }

        void report() {
            timer.close();
            runs.forEach(Stages::await);
            long lost = granted.stream()
                    .filter(id -> timed.await(target -> target.read(id, 0)) instanceof Slot.Empty)
                    .count();
            System.out.printf(
                    Locale.ROOT,
                    "    %-24s %3d keys, %3d refused, %3d granted and then lost%n",
                    name,
                    runs.size(),
                    runs.size() - granted.size(),
                    lost);
            timed.close();
            store.close();
        }
    }
}
