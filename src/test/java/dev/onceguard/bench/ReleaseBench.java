package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.Release;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.util.StringUtils;
import redis.clients.jedis.Jedis;

/** The last release and this version, each in a JVM of its own. The two share the cores, so they warm up for longer. */
final class ReleaseBench {
    private ReleaseBench() {}

    static void redis(String driver) {
        try (RedisBench released = new RedisBench(Release.last().classPath(), driver, 64);
                RedisBench today = new RedisBench(driver, 64)) {
            compare(3, "first", released::first, today::first);
            compare(1, "replay", released::replay, today::replay);
            compare(1, "tokens", released::tokens, today::tokens);
            System.out.println("  today's costs, then the release's:");
            today.useOneConnection();
            released.useOneConnection();
            System.out.println("  on one connection:");
            compare(1, "first", released::first, today::first);
            System.out.println("  today's costs, then the release's:");
        }
    }

    /** Three primaries, which the two use in turn. */
    static void cluster() {
        try (RedisCluster cluster = new RedisCluster()) {
            onStores(cluster.with(), cluster.with(), app -> first(app, cluster));
        }
    }

    static void postgres() {
        try (Database one = LedgerApp.database("postgresql");
                Database other = LedgerApp.database("postgresql")) {
            onStores(one.with(), other.with(), app -> ran(app, "/guarded", "new", 1));
        }
    }

    private static void onStores(String[] ofRelease, String[] ofToday, Function<AppProcess, Wrk> first) {
        String noLimit = "onceguard.limits.tokens-per-second=1000000";
        try (AppProcess released = Benchmark.start(
                        Release.last().classPath(),
                        BenchApp.class,
                        StringUtils.concatenateStringArrays(
                                ofRelease, new String[] {noLimit, "onceguard.key-prefix=released:"}));
                AppProcess today = Benchmark.start(BenchApp.class, StringUtils.addStringToArray(ofToday, noLimit))) {
            compare(3, "first", () -> first.apply(released), () -> first.apply(today));
            compare(1, "replay", () -> replay(released), () -> replay(today));
            compare(1, "tokens", () -> ran(released, "/spend", "token", 2), () -> ran(today, "/spend", "token", 2));
        }
    }

    private static void compare(int warmUpFactor, String name, Supplier<Wrk> released, Supplier<Wrk> today) {
        new Comparison(warmUpFactor)
                .add("released " + name, released)
                .add(name, today)
                .print();
    }

    private static Wrk replay(AppProcess app) {
        return RedisBench.replay(app, () -> Wrk.run(app, "/guarded", "replay", 64));
    }

    private static Wrk ran(AppProcess app, String path, String mode, int requestsForRun) {
        long before = RedisBench.runs(app);
        Wrk load = Wrk.run(app, path, mode, 64);
        assertThat(RedisBench.runs(app) - before)
                .as("runs")
                .isGreaterThanOrEqualTo(load.requests() / requestsForRun - 64);
        return load;
    }

    private static Wrk first(AppProcess app, RedisCluster cluster) {
        cluster.nodes.forEach(node -> node.ask(Jedis::flushAll));
        Wrk load = Wrk.run(app, "/guarded", "new", 64);
        assertThat(cluster.nodes.stream()
                        .mapToLong(node -> node.ask(Jedis::dbSize))
                        .sum())
                .as("records")
                .isGreaterThanOrEqualTo(load.requests());
        return load;
    }
}
