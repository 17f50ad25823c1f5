package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.GatewayJar;
import dev.onceguard.testing.Nginx;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Server;
import java.nio.file.Path;
import redis.clients.jedis.Jedis;

/** The gateway's guarded route against its own pass-through, the last release and nginx, before one backend that has no guard. */
final class GatewayBench {
    private static final int CONNECTIONS = 64;

    private GatewayBench() {}

    static void run() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess backend = Benchmark.start(BenchApp.class, "onceguard.enabled=false");
                Nginx nginx = new Nginx(backend);
                AppProcess gateway = start(Path.of("."), backend, redis);
                AppProcess released =
                        start(Path.of("target", "releases", Release.last().version()), backend, redis)) {
            // Several JVMs share the cores, so their compilers need longer.
            Comparison comparison = new Comparison(3);
            add(comparison, "", gateway, redis);
            add(comparison, " " + Release.last().version(), released, redis);
            comparison.add("nginx", () -> load(nginx, "/plain", "new")).print();
        }
    }

    private static AppProcess start(Path checkout, Server backend, RedisProcess redis) {
        return GatewayJar.builtIn(
                        checkout,
                        backend,
                        Benchmark.flags(),
                        redis.property(),
                        "onceguard.routes[0].type=order",
                        "onceguard.routes[0].paths=/guarded",
                        "management.observations.enable.all=false",
                        "management.metrics.enable.all=false")
                .ready();
    }

    private static void add(Comparison comparison, String version, AppProcess gateway, RedisProcess redis) {
        comparison
                .add("passing" + version, () -> load(gateway, "/plain", "new"))
                .add("first" + version, () -> {
                    redis.ask(Jedis::flushAll);
                    Wrk load = load(gateway, "/guarded", "new");
                    assertThat(redis.<Long>ask(Jedis::dbSize)).as("records").isGreaterThanOrEqualTo(load.requests());
                    return load;
                })
                .add("replay" + version, () -> RedisBench.replay(gateway, () -> load(gateway, "/guarded", "replay")));
    }

    private static Wrk load(Server gateway, String path, String mode) {
        return Wrk.run(gateway, path, mode, CONNECTIONS);
    }
}
