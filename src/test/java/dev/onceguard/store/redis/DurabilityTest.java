package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisSentinel;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SecuredRedis;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.web.GuardedApp;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.resps.AccessControlLogEntry;

/** No work runs on a Redis that can lose records, or does not say. */
@Tag("full")
class DurabilityTest {
    private static final String STRICT = "onceguard.redis.accept-loss=false";
    private static final String DRIVER = "spring.data.redis.client-type=";
    private static final String NOT_PERSISTENT = "neither an append-only file nor a replica";

    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    private static App start(Class<?> source, String... properties) {
        return App.start(
                source,
                Stream.concat(Stream.of(STRICT, "spring.main.web-application-type=none"), Stream.of(properties))
                        .toArray(String[]::new));
    }

    private static void configure(RedisProcess server, String settings) {
        for (String setting : settings.split(";", -1)) {
            String[] words = setting.strip().split(" ", 2);
            server.ask(client -> words[0].equals("acl")
                    ? client.aclSetUser("default", words[1])
                    : client.configSet(words[0], words[1]));
        }
    }

    private static void assertStops(String why, String... properties) {
        assertThatThrownBy(() -> start(Shop.class, properties).close())
                .hasMessageContainingAll(why, "onceguard.redis.accept-loss=true");
    }

    private static void assertWorks(String... properties) {
        try (App app = start(Shop.class, properties)) {
            assertThat(tryOnce(app.bean(Work.class)::pay)).isEqualTo("ran");
        }
    }

    /** Says "ran", or the refusal. */
    private static String tryOnce(Consumer<String> work) {
        Job job = Job.create();
        try {
            work.accept(job.id);
            assertThat(job.runs()).isOne();
            return "ran";
        } catch (IdempotencyException e) {
            assertThat(job.runs()).isZero();
            return e.code().code();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "lettuce, appendonly no, " + NOT_PERSISTENT,
        "jedis, save 1 1, " + NOT_PERSISTENT,
        "jedis, appendonly yes; maxmemory 100mb; maxmemory-policy volatile-lru, maxmemory-policy is volatile-lru",
        "lettuce, appendonly yes; maxmemory 100mb; maxmemory-policy allkeys-lfu, maxmemory-policy is allkeys-lfu",
        "lettuce, appendonly yes; acl -info, +info"
    })
    void startUpStopsUnlessTheLossIsAccepted(String driver, String settings, String why) {
        configure(redis, settings);
        assertStops(why, redis.property(), DRIVER + driver);
        assertWorks(redis.property(), DRIVER + driver, "onceguard.redis.accept-loss=true");
    }

    @ParameterizedTest
    @CsvSource({"jedis, maxmemory 100mb", "lettuce, maxmemory-policy volatile-lru"})
    void aRedisThatKeepsItsRecordsPassesWithTheDocumentedAcl(String driver, String settings) {
        configure(redis, "appendonly yes;" + settings);
        SecuredRedis.grant(redis, "ACL SETUSER onceguard on ");
        assertWorks(DRIVER + driver, "spring.data.redis.url=redis://onceguard:PASSWORD@127.0.0.1:" + redis.port);
        assertThat(redis.<List<AccessControlLogEntry>>ask(Jedis::aclLog)).isEmpty();
    }

    @Test
    void persistenceIsJudgedUntilItPassesForAPrefixAndEvictionAlways() {
        configure(redis, "appendonly yes");
        assertWorks(redis.property());
        configure(redis, "appendonly no");

        assertWorks(redis.property());
        assertStops(NOT_PERSISTENT, redis.property(), "onceguard.key-prefix=other:");
        configure(redis, "maxmemory 100mb; maxmemory-policy volatile-lru");
        assertStops("volatile-lru", redis.property());
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void aRedisThatIsDownAtStartUpIsJudgedBeforeAnyWork(String driver) {
        redis.kill();
        try (App app = start(Finishing.class, redis.property(), DRIVER + driver)) {
            redis.start();
            Work work = app.bean(Work.class);
            await().until(() -> {
                assertThat(List.of(tryOnce(work::pay), tryOnce(app.bean(Checkout.class)::checkOut)))
                        .containsOnly("store_unavailable");
                return redis.calls("info") > 1000;
            });

            configure(redis, "appendonly yes");
            await().until(() -> tryOnce(work::pay), "ran"::equals);
            assertThat(tryOnce(app.bean(Checkout.class)::checkOut)).isEqualTo("ran");
        }
    }

    @Test
    void evictionThatShowsLaterRefusesClaimsAndLetsRunningWorkEnd() {
        configure(redis, "appendonly yes");
        try (App app = App.start(
                GuardedApp.class, redis.property(), STRICT, "management.endpoint.health.show-details=always")) {
            Job job = Job.create();
            Call call = job.at(app, "/charge");
            Call health = app.get("/actuator/health/onceguard");
            CompletableFuture<Reply> running = job.begin(call, "");

            configure(redis, "maxmemory 100mb; maxmemory-policy volatile-lru");
            await().until(() -> app.post("/charge").newKey().outcome(), "503 store_unavailable"::equals);
            assertThat(health.send().text()).contains("DOWN", "volatile-lru");
            job.open();
            assertThat(running.join().status()).isEqualTo(201);

            configure(redis, "maxmemory-policy noeviction");
            await().until(health::outcome, "200"::equals);
            assertThat(call.outcome()).isEqualTo("201 replay");
        }
    }

    @Test
    void anApplicationThatOnlyDebouncesIsExempt() {
        try (App app = start(Debouncing.class, redis.property())) {
            assertThat(tryOnce(app.bean(Likes.class)::like)).isEqualTo("ran");
        }
        for (Class<?> more : List.of(AlsoAnnotated.class, AlsoByHand.class)) {
            assertThatThrownBy(() -> start(more, redis.property()).close()).hasMessageContaining(NOT_PERSISTENT);
        }
    }

    @Nested
    @SpringBootTest(
            classes = Shop.class,
            webEnvironment = SpringBootTest.WebEnvironment.NONE,
            properties = {"spring.config.name=none", "onceguard.key-prefix=test-context:"})
    class InASpringTestContext {
        @DynamicPropertySource
        static void redis(DynamicPropertyRegistry properties) {
            properties.add("spring.data.redis.url", SharedRedis.ADDRESS::toString);
        }

        @Test
        void anyRedisWillDo(@Autowired Work work) {
            assertThat(tryOnce(work::pay)).isEqualTo("ran");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void everyPrimaryOfAClusterIsJudged(String driver) {
        try (RedisCluster cluster = new RedisCluster()) {
            String[] properties = cluster.with(DRIVER + driver);
            cluster.nodes.forEach(node -> configure(node, "appendonly yes"));
            for (RedisProcess node : cluster.nodes) {
                configure(node, "appendonly no");
                assertStops(NOT_PERSISTENT, properties);
                configure(node, "appendonly yes");
            }
            try (App app = start(Shop.class, properties)) {
                Work work = app.bean(Work.class);
                for (RedisProcess node : cluster.nodes) {
                    await().until(() -> tryOnce(work::pay), "ran"::equals);
                    configure(node, "maxmemory 100mb; maxmemory-policy volatile-lru");
                    await().until(() -> tryOnce(work::pay), "store_unavailable"::equals);
                    configure(node, "maxmemory 0");
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void aFailoverToALoneReplicaIsNoOutageEvenForARestartedApplication(String driver) {
        try (RedisSentinel sentinel = new RedisSentinel();
                App app = start(Shop.class, sentinel.with(DRIVER + driver))) {
            RedisProcess old = sentinel.primary();
            RedisProcess successor = sentinel.nodes.get(1);
            await().until(() -> successor.ask(client -> client.exists("idempotent:durable")));
            sentinel.nodes.get(2).kill();
            old.kill();
            sentinel.awaitSuccessorOf(old);

            await().until(() -> tryOnce(app.bean(Work.class)::pay), "ran"::equals);
            assertWorks(sentinel.with(DRIVER + driver));
            assertStops(NOT_PERSISTENT, sentinel.with(DRIVER + driver, "onceguard.key-prefix=other:"));
        }
    }

    static class Work {
        @Idempotent(value = "pay", key = "#job")
        public void pay(String job) {
            Job.named(job).run("");
        }
    }

    static class Checkout {
        @Idempotent(value = "checkout", key = "#job", finishWithin = "1h")
        public void checkOut(String job) {
            Job.named(job).run("");
        }
    }

    static class Likes {
        @Idempotent(value = "like", debounce = "5s")
        public void like(String job) {
            Job.named(job).run("");
        }
    }

    @ImportAutoConfiguration({DataRedisAutoConfiguration.class, OnceguardAutoConfiguration.class})
    static class OnRedis {}

    @Import({OnRedis.class, Work.class})
    static class Shop {}

    @Import({Shop.class, Checkout.class})
    static class Finishing {}

    @Import({OnRedis.class, Likes.class})
    static class Debouncing {}

    @Import({Debouncing.class, Work.class})
    static class AlsoAnnotated {}

    @Import(Debouncing.class)
    static class AlsoByHand {
        @Bean
        Object importer(IdempotencyGuard guard) {
            return List.of(guard);
        }
    }
}
