package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.bench.BenchApp.NewOrder;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.MongoJars;
import dev.onceguard.testing.MongoReplicaSet;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Server;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.json.JsonMapper;

/** First requests through each way in, against its unguarded twin, with one order and with about 100 KB of them. */
final class WaysBench {
    private static final String LETTUCE = "spring.data.redis.client-type=lettuce";

    private WaysBench() {}

    static void mvc() {
        onRedis(WaysApp.class, List.of("handler", "bean", "undoing"));
    }

    static void webFlux() {
        onRedis(ReactiveWayApp.class, List.of("handler"), ReactiveServer.properties("netty"));
    }

    static void encrypted() {
        String key = Base64.getEncoder().encodeToString(new byte[32]);
        onRedis(WaysApp.class, List.of("handler"), "onceguard.encryption.keys=" + key);
    }

    static void onVirtualThreads() {
        assertThat(Runtime.version().feature())
                .as("the Java version of JAVA_HOME")
                .isGreaterThanOrEqualTo(25);
        onRedis(WaysApp.class, List.of("handler"), "spring.threads.virtual.enabled=true");
    }

    private static void onRedis(Class<?> source, List<String> ways, String... properties) {
        try (RedisProcess redis = new RedisProcess();
                AppProcess app = Benchmark.start(
                        source,
                        Stream.concat(Stream.of(redis.property(), LETTUCE), Stream.of(properties))
                                .toArray(String[]::new))) {
            for (String way : ways) {
                compare(app, way, 1, way.equals(ways.get(0)) ? 4 : 1, () -> redis.ask(Jedis::flushAll));
                compare(app, way, 400, 0, () -> redis.ask(Jedis::flushAll));
            }
        }
    }

    /** A replica set of three, and then the same with a secondary down. */
    static void mongo() {
        try (MongoReplicaSet set = new MongoReplicaSet();
                AppProcess app = Benchmark.start(
                        System.getProperty("java.class.path") + File.pathSeparator + MongoJars.classPath(),
                        WaysApp.class,
                        "onceguard.store=mongodb",
                        "spring.mongodb.uri=" + set.uri())) {
            compare(app, "handler", 1, 3, () -> {});
            replays(app, "all up");
            set.secondaries().get(0).kill();
            replays(app, "one down");
        }
    }

    private static void replays(Server app, String name) {
        Path body = orders(1);
        System.out.println("  replays on one connection:");
        new Comparison(0)
                .add(name, () -> Wrk.run(app, "/handler/guarded", "replay", 1, body))
                .print();
    }

    private static void compare(Server app, String way, int orders, int warmUpFactor, Runnable empty) {
        int connections = orders == 1 ? 64 : 16;
        Path body = orders(orders);
        String guarded = "/" + way + "/guarded";
        if (!way.equals("undoing")) {
            Call call = app.post(guarded).json(json(orders)).newKey();
            assertThat(List.of(call.send().text(), call.send().text())).containsOnly(json(orders));
        }
        System.out.println("  " + way + ", " + body.toFile().length() + " bytes:");
        new Comparison(warmUpFactor)
                .add("unguarded", () -> Wrk.run(app, "/" + way + "/plain", "new", connections, body))
                .add("guarded", () -> {
                    empty.run();
                    return Wrk.run(app, guarded, "new", connections, body);
                })
                .print();
    }

    /** No two are alike, so that nothing is spared by a cache. */
    static String json(int orders) {
        Random random = new Random(orders);
        return JsonMapper.shared()
                .writeValueAsString(Stream.generate(() -> new NewOrder(
                                "c-" + random.nextInt(1 << 20),
                                words(random, 2),
                                1 + random.nextInt(9),
                                random.nextInt(100_000),
                                "EUR",
                                words(random, 8),
                                words(random, random.nextInt(20))))
                        .limit(orders)
                        .toList());
    }

    private static String words(Random random, int count) {
        return Stream.generate(() -> Integer.toString(random.nextInt(Integer.MAX_VALUE), 36))
                .limit(count)
                .collect(Collectors.joining(" "));
    }

    @SneakyThrows
    private static Path orders(int count) {
        Path file = Files.writeString(Files.createTempFile("onceguard-orders", ".json"), json(count));
        file.toFile().deleteOnExit();
        return file;
    }
}
