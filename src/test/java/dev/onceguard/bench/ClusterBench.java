package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.Release;
import redis.clients.jedis.Jedis;

/** First requests on a cluster of three primaries, which the last release and this version use in turn. */
final class ClusterBench {
    private ClusterBench() {}

    static void run() {
        try (RedisCluster cluster = new RedisCluster();
                AppProcess released = Benchmark.start(Release.last().classPath(), BenchApp.class, cluster.with());
                AppProcess today = Benchmark.start(BenchApp.class, cluster.with())) {
            // Two JVMs share the cores, so their compilers need longer.
            new Comparison(2)
                    .add("released first", () -> first(released, cluster))
                    .add("first request", () -> first(today, cluster))
                    .print();
        }
    }

    private static Wrk first(AppProcess app, RedisCluster cluster) {
        cluster.nodes.forEach(node -> node.ask(Jedis::flushAll));
        Wrk load = Wrk.run(app, "/guarded", "new", 64, Comparison.SECONDS_EACH);
        assertThat(cluster.nodes.stream()
                        .mapToLong(node -> node.ask(Jedis::dbSize))
                        .sum())
                .as("records")
                .isGreaterThanOrEqualTo(load.requests());
        return load;
    }
}
