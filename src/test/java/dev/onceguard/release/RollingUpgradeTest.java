package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * A fleet halfway through an upgrade: a release in a JVM of its own, and this version, on one store. This version takes up whatever
 * the release writes, and the release never runs what this version has written.
 */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ParameterizedClass
@MethodSource("fleets")
class RollingUpgradeTest {
    private static final String UNKNOWN = "409 outcome_unknown";
    private static final Duration LEASE = Duration.ofSeconds(3);

    @Parameter(0)
    Release release;

    @Parameter(1)
    String store;

    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private Database database;
    private AppProcess released;
    private App current;

    static Stream<Arguments> fleets() {
        return Release.all().stream()
                .flatMap(release -> Stream.of(arguments(release, "redis"), arguments(release, "postgresql")));
    }

    @BeforeParameterizedClassInvocation
    void startBoth() throws IOException {
        List<String> properties = new ArrayList<>(List.of(
                "upgrade.steps=" + !release.isBefore("0.2.0"),
                "onceguard.lease=" + LEASE,
                "onceguard.store-timeout=20s",
                "logging.level.org.apache.catalina=OFF",
                "management.endpoints.web.exposure.include=onceguard",
                "management.endpoint.onceguard.access=unrestricted"));
        if (store.equals("redis")) {
            properties.add(own(new RedisProcess()).property());
        } else {
            // The table is the release's, as it is in a fleet that upgrades.
            database = own(new Database(store));
            database.sql()
                    .sql(Files.readString(release.classes().resolve("dev/onceguard/store/jdbc/schema-postgresql.sql")))
                    .update();
            database.sql().sql("CREATE TABLE effects (job VARCHAR(64))").update();
            properties.addAll(List.of(database.with("onceguard.jdbc.initialize-schema=never")));
        }
        released = own(release.start(UpgradeApp.class, properties.toArray(String[]::new)));
        current = own(App.start(UpgradeApp.class, properties.toArray(String[]::new)));
        assertThat(released.ready().get("/origins").send().json())
                .as("the release runs its own classes, and cannot see this version's")
                .hasSize(2)
                .allMatch(origin ->
                        origin.asString().startsWith(release.classes().toUri().getRawPath()));
        if (!release.isBefore("0.2.0")) {
            // The release has been in use. On a store that has no step record of 0.2.0, this version stops looking for
            // them.
            assertThat(Order.of("/steps", released).at(released).outcome()).isEqualTo("201");
        }
    }

    private <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    @AfterParameterizedClassInvocation
    void closeAll() throws Exception {
        while (!parts.isEmpty()) {
            parts.pop().close();
        }
    }

    /** One order, which can be sent to either instance. Its key is its job's id, or a token. */
    record Order(String route, Job job, String key) {
        static Order of(String route, Server issuer) {
            Job job = Job.create();
            return new Order(route, job, route.equals("/token") ? issue(issuer) : job.id);
        }

        Call at(Server instance) {
            // Loosely written, so that the versions must also agree on what of a body counts.
            return job.withoutKey(instance, route).key(key).json("{ \"item\": \"茶\", \"count\": 2 }");
        }

        int runsAt(Server instance) {
            return instance.get("/runs/" + job.id).send().json().asInt();
        }

        /** Returns once the work is waiting to be opened. */
        CompletableFuture<Reply> beginAt(Server instance) {
            CompletableFuture<Reply> reply =
                    at(instance).header("Script", "wait").start();
            await().until(() -> runsAt(instance) == 1);
            return reply;
        }

        void openAt(Server instance) {
            instance.post("/open/" + job.id).send();
        }

        /** The script is "fail", or "timeout" to leave it in doubt. */
        void failAt(Server instance, String script) {
            assertThat(at(instance).header("Script", script).outcome())
                    .as(route)
                    .isEqualTo("500");
        }
    }

    private static String issue(Server issuer) {
        Reply reply = issuer.post("/issue").send();
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return reply.text();
    }

    /** One for each way into the guard. */
    private List<Order> orders(Server issuer) {
        return Stream.of("/key", "/token", "/bean", "/lambda")
                .map(route -> Order.of(route, issuer))
                .toList();
    }

    private void settle(Order order, String resolution) {
        List<JsonNode> found = current.get("/actuator/onceguard")
                .send()
                .json()
                .get("inDoubt")
                .valueStream()
                .filter(run -> run.get("key").asString().equals(order.key()))
                .toList();
        assertThat(found).as(order.route()).hasSize(1);
        Reply reply = current.post(
                        "/actuator/onceguard/" + found.get(0).get("id").asString())
                .json("{\"resolution\":\"" + resolution + "\"}")
                .send();
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
    }

    private void assertReplays(Order order, Reply first) {
        assertThat(first.outcome()).as(order.route()).isEqualTo("201");
        Reply repeat = order.at(current).send();
        // Where the guard is below the handler, the handler makes a new response of the first result.
        boolean belowHandler = List.of("/bean", "/lambda").contains(order.route());
        assertThat(repeat.outcome()).as(order.route()).isEqualTo(belowHandler ? "201" : "201 replay");
        assertThat(repeat.text()).contains("茶").isEqualTo(first.text());
        assertThat(repeat.header("Location")).isNotNull().isEqualTo(first.header("Location"));
        assertThat(repeat.header("Content-Type")).isEqualTo(first.header("Content-Type"));
        assertThat(order.at(current).json("{\"item\":\"茶\",\"count\":3}").outcome())
                .isEqualTo("422 key_reused");
    }

    private void assertTheReleaseRefuses(Order order) {
        int runs = order.runsAt(released);
        assertThat(order.at(released).outcome()).as(order.route()).isEqualTo(UNKNOWN);
        assertThat(order.runsAt(released)).isEqualTo(runs);
    }

    @Test
    void thisVersionWaitsWhileTheReleaseRenewsItsLeaseAndReplaysItsAnswer() {
        Map<Order, CompletableFuture<Reply>> running = new LinkedHashMap<>();
        orders(current).forEach(order -> running.put(order, order.beginAt(released)));
        long pastTheLease = System.nanoTime() + LEASE.plusMillis(500).toNanos();
        await().until(() -> {
            assertThat(running.keySet())
                    .extracting(order -> order.at(current).outcome())
                    .containsOnly("409 in_progress");
            return System.nanoTime() > pastTheLease;
        });
        running.forEach((order, first) -> {
            order.openAt(released);
            assertReplays(order, first.join());
            assertThat(order.runsAt(current)).isZero();
        });
    }

    @Test
    void thisVersionRunsWhatFailedOnTheRelease() {
        for (Order order : orders(released)) {
            order.failAt(released, "fail");
            assertReplays(order, order.at(current).send());
            assertTheReleaseRefuses(order);
        }
    }

    @Test
    void thisVersionHoldsAndSettlesWhatTheReleaseLeftInDoubt() {
        for (String resolution : List.of("done", "rerun")) {
            for (Order order : orders(released)) {
                order.failAt(released, "timeout");
                assertThat(order.at(current).outcome()).as(order.route()).isEqualTo(UNKNOWN);
                settle(order, resolution);
                assertThat(order.at(current).outcome()).isEqualTo(resolution.equals("done") ? "409 duplicate" : "201");
                assertTheReleaseRefuses(order);
            }
        }
    }

    @Test
    void thisVersionGoesOnFromTheStepThatTheReleaseFinished() {
        assumeThat(release.isBefore("0.2.0")).isFalse();
        Order order = Order.of("/steps", released);
        order.failAt(released, "fail");
        assertReplays(order, order.at(current).send());
        assertThat(List.of(order.runsAt(released), order.runsAt(current))).containsExactly(1, 0);
    }

    @Test
    void aReleaseThatWakesUpEndsItsRunUnlessThisVersionHasRunItSince() {
        Order held = Order.of("/key", released);
        Order rerun = Order.of("/key", released);
        CompletableFuture<Reply> first = held.beginAt(released);
        CompletableFuture<Reply> overtaken = rerun.beginAt(released);
        Reply second;
        released.signal("STOP");
        try {
            assertThat(held.at(current).onceEnded().outcome()).isEqualTo(UNKNOWN);
            assertThat(rerun.at(current).onceEnded().outcome()).isEqualTo(UNKNOWN);
            settle(rerun, "rerun");
            second = rerun.at(current).send();
        } finally {
            released.signal("CONT");
        }
        held.openAt(released);
        rerun.openAt(released);
        overtaken.join();
        assertReplays(held, first.join());
        assertReplays(rerun, second);
    }

    @Test
    void theReleaseNeverRunsWhatThisVersionHasWritten() {
        for (Order order : orders(released)) {
            CompletableFuture<Reply> first = order.beginAt(current);
            assertTheReleaseRefuses(order);
            order.openAt(current);
            Reply answer = first.join();
            assertTheReleaseRefuses(order);
            assertReplays(order, answer);
        }
        for (Order order : orders(current)) {
            order.failAt(current, "timeout");
            assertTheReleaseRefuses(order);
            settle(order, "done");
        }
    }

    @Test
    void theReleaseNeverGoesOnFromAStepOfThisVersion() {
        assumeThat(release.isBefore("0.2.0")).isFalse();
        Order order = Order.of("/steps", current);
        order.failAt(current, "fail");
        assertTheReleaseRefuses(order);
        assertReplays(order, order.at(current).send());
        assertThat(order.runsAt(current)).isOne();
    }

    @Test
    void eitherSpendsByHandATokenThatTheOtherIssued() {
        String releases = "/spend?token=" + issue(released);
        assertThat(List.of(
                        current.post(releases).outcome(),
                        released.post(releases).outcome()))
                .containsExactly("200", UNKNOWN);
        String ours = "/spend?token=" + issue(current);
        assertThat(List.of(released.post(ours).outcome(), current.post(ours).outcome()))
                .containsExactly("200", "409 duplicate");
    }

    @Test
    void workThatCommitsWithItsRecordHasOneRow() {
        assumeThat(store).isEqualTo("postgresql");
        Order committed = Order.of("/row", released);
        CompletableFuture<Reply> first = committed.beginAt(released);
        assertThat(committed.at(current).outcome()).isEqualTo("409 in_progress");
        committed.openAt(released);
        assertReplays(committed, first.join());

        Order rolledBack = Order.of("/row", released);
        rolledBack.failAt(released, "fail");
        assertReplays(rolledBack, rolledBack.at(current).send());
        assertTheReleaseRefuses(rolledBack);
        assertThat(Stream.of(committed, rolledBack)
                        .map(order -> database.count("SELECT COUNT(*) FROM effects WHERE job = ?", order.job().id)))
                .containsOnly(1L);
    }
}
