package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Reply;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** A fleet halfway through an upgrade: a release and this version, each a JVM of its own, on one store. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ParameterizedClass
@MethodSource("dev.onceguard.testing.Release#all")
abstract class RollingUpgrade {
    @Parameter
    Release release;

    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private AppProcess released;
    private AppProcess current;

    /** Starts an empty store, and returns the properties that lead to it. */
    abstract Stream<String> startStore();

    /** The part is closed when this release's tests are over. */
    <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    @AfterParameterizedClassInvocation
    void closeAll() throws Exception {
        while (!parts.isEmpty()) {
            parts.pop().close();
        }
    }

    @BeforeParameterizedClassInvocation
    void startBoth() {
        String[] properties = Stream.concat(
                        startStore(),
                        Stream.of(
                                "upgrade.steps=" + hasJournals(),
                                "onceguard.lease=5s",
                                "onceguard.store-timeout=20s",
                                "management.endpoints.web.exposure.include=onceguard",
                                "management.endpoint.onceguard.access=unrestricted"))
                .toArray(String[]::new);
        released = own(release.start(UpgradeApp.class, properties));
        current = own(AppProcess.of(UpgradeApp.class, properties));
        released.ready();
        current.ready();
    }

    private boolean hasJournals() {
        return !release.isBefore("0.3.0");
    }

    Stream<Arguments> bothWays() {
        return Stream.of(
                arguments(named("released", released), named("current", current)),
                arguments(named("current", current), named("released", released)));
    }

    Stream<Arguments> bothWaysOnEachRoute() {
        return bothWays().flatMap(pair -> Stream.of("/key", "/token", "/bean", "/lambda")
                .map(route -> arguments(pair.get()[0], pair.get()[1], route)));
    }

    /** One order, which can be sent to either instance. Its key is its job's id, or a token. */
    record Submission(String route, Job job, String key) {
        static Submission of(String route, AppProcess issuer) {
            Job job = Job.create();
            return new Submission(route, job, route.equals("/token") ? issue(issuer) : job.id);
        }

        Call at(AppProcess instance) {
            // Loosely written, so that the versions must also agree on what of a body counts.
            return job.withoutKey(instance, route).key(key).json("{ \"item\": \"茶\", \"count\": 2 }");
        }

        int runsAt(AppProcess instance) {
            return instance.get("/runs/" + job.id).send().json().asInt();
        }

        /** Returns once the work is waiting to be opened. */
        CompletableFuture<Reply> beginAt(AppProcess instance) {
            CompletableFuture<Reply> reply =
                    at(instance).header("Script", "wait").start();
            await().until(() -> runsAt(instance) == 1);
            return reply;
        }

        void openAt(AppProcess instance) {
            instance.post("/open/" + job.id).send();
        }

        void leaveInDoubtAt(AppProcess instance) {
            assertThat(at(instance).header("Script", "timeout").outcome()).isEqualTo("500");
        }
    }

    private static String issue(AppProcess issuer) {
        Reply reply = issuer.post("/issue").send();
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return reply.text();
    }

    private static JsonNode listed(AppProcess instance, Submission order) {
        List<JsonNode> found = instance.get("/actuator/onceguard")
                .send()
                .json()
                .get("inDoubt")
                .valueStream()
                .filter(run -> run.get("key").asString().contains(order.key()))
                .toList();
        assertThat(found).hasSize(1);
        return found.get(0);
    }

    private static void settle(AppProcess instance, Submission order, String resolution) {
        Reply reply = instance.post("/actuator/onceguard/"
                        + listed(instance, order).get("id").asString())
                .json("{\"resolution\":\"" + resolution + "\"}")
                .send();
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
    }

    static void assertReplays(AppProcess instance, Submission order, Reply first) {
        assertThat(first.outcome()).isEqualTo("201");
        Reply repeat = order.at(instance).send();
        // Where the guard is below the handler, the handler makes a new response of the first result.
        boolean belowHandler = List.of("/bean", "/lambda").contains(order.route());
        assertThat(repeat.outcome()).isEqualTo(belowHandler ? "201" : "201 replay");
        assertThat(repeat.text()).contains("茶").isEqualTo(first.text());
        assertThat(repeat.header("Location")).isNotNull().isEqualTo(first.header("Location"));
        assertThat(repeat.header("Content-Type")).isEqualTo(first.header("Content-Type"));
        assertThat(order.runsAt(instance)).isZero();
    }

    @Test
    void eachInstanceRunsItsOwnVersionAndCannotSeeTheOther() {
        assertRunsOn(released, release.classes());
        assertRunsOn(current, Release.origin(Idempotent.class));
        assertThat(release.classes()).isNotEqualTo(Release.origin(Idempotent.class));
    }

    private static void assertRunsOn(AppProcess instance, Path classes) {
        assertThat(instance.get("/origins").send().json().valueStream().map(JsonNode::asString))
                .hasSize(2)
                .allMatch(origin -> origin.startsWith(classes.toUri().getRawPath()));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWaysOnEachRoute")
    void oneRefusesWhileTheOtherRunsAndThenReplaysItsAnswer(AppProcess one, AppProcess other, String route) {
        Submission order = Submission.of(route, one);
        CompletableFuture<Reply> first = order.beginAt(other);
        assertThat(order.at(one).outcome()).isEqualTo("409 in_progress");
        order.openAt(other);
        assertReplays(one, order, first.join());
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWaysOnEachRoute")
    void oneRefusesAnotherRequestUnderAKeyThatTheOtherUsed(AppProcess one, AppProcess other, String route) {
        Submission order = Submission.of(route, one);
        assertThat(order.at(other).outcome()).isEqualTo("201");
        assertThat(order.at(one).json("{\"item\":\"茶\",\"count\":3}").outcome()).isEqualTo("422 key_reused");
        assertThat(order.runsAt(one)).isZero();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWaysOnEachRoute")
    void oneRunsWhatFailedOnTheOther(AppProcess one, AppProcess other, String route) {
        Submission order = Submission.of(route, one);
        assertThat(order.at(other).header("Script", "fail").outcome()).isEqualTo("500");
        assertThat(order.at(one).outcome()).isEqualTo("201");
        assertThat(List.of(order.runsAt(other), order.runsAt(one))).containsExactly(1, 1);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneRefusesADuplicateOfWhatTheOtherKeptNoAnswerFor(AppProcess one, AppProcess other) {
        Submission order = Submission.of("/reject", one);
        assertThat(order.at(other).outcome()).isEqualTo("201");
        assertThat(order.at(one).outcome()).isEqualTo("409 duplicate");
        assertThat(order.runsAt(one)).isZero();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneGoesOnFromTheStepThatTheOtherFinished(AppProcess one, AppProcess other) {
        assumeThat(hasJournals()).isTrue();
        Submission order = Submission.of("/steps", one);
        assertThat(order.at(other).header("Script", "fail").outcome()).isEqualTo("500");
        Reply finished = order.at(one).send();
        assertReplays(one, order, finished);
        assertThat(order.at(other).send().text()).isEqualTo(finished.text());
        assertThat(order.runsAt(other)).isOne();
    }

    @Test
    void theReleaseDoesNotRunAgainForAnAnswerWithDoubles() {
        Submission order = Submission.of("/fraction", current);
        assertThat(order.at(current).outcome()).isEqualTo("200");
        Reply repeat = order.at(released).send();
        if (release.isBefore("0.2.0")) {
            assertThat(repeat.outcome()).isEqualTo("409 duplicate");
        } else {
            assertThat(repeat.text()).isEqualTo("{\"rates\":{\"rate\":1.5}}");
        }
        assertThat(order.at(current).send().text()).isEqualTo("{\"rates\":{\"rate\":1.5}}");
        assertThat(List.of(order.runsAt(current), order.runsAt(released))).containsExactly(1, 0);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneSpendsByHandATokenThatTheOtherIssued(AppProcess one, AppProcess other) {
        String spend = "/spend?token=" + issue(other);
        assertThat(one.post(spend).outcome()).isEqualTo("200");
        assertThat(other.post(spend).outcome()).isEqualTo("409 duplicate");
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWaysOnEachRoute")
    void oneHoldsListsAndCallsDoneWhatTheOtherLeftInDoubt(AppProcess one, AppProcess other, String route) {
        Submission order = Submission.of(route, one);
        order.leaveInDoubtAt(other);
        assertThat(order.at(one).outcome()).isEqualTo("409 outcome_unknown");
        // This version may show more of a run than the release did.
        assertThat(listed(current, order).properties())
                .containsAll(listed(released, order).properties());

        settle(one, order, "done");
        assertThat(List.of(order.at(one).outcome(), order.at(other).outcome())).containsOnly("409 duplicate");
        assertThat(List.of(order.runsAt(other), order.runsAt(one))).containsExactly(1, 0);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWaysOnEachRoute")
    void oneFreesForARerunWhatTheOtherLeftInDoubt(AppProcess one, AppProcess other, String route) {
        Submission order = Submission.of(route, one);
        order.leaveInDoubtAt(other);
        settle(one, order, "rerun");
        assertReplays(one, order, order.at(other).send());
        assertThat(order.runsAt(other)).isEqualTo(2);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneHoldsARunWhoseLeaseTheOtherLetLapse(AppProcess one, AppProcess other) {
        Submission order = Submission.of("/key", one);
        CompletableFuture<Reply> first = order.beginAt(other);
        other.signal("STOP");
        try {
            assertThat(order.at(one).onceEnded().outcome()).isEqualTo("409 outcome_unknown");
            assertThat(listed(one, order).get("state").asString()).isEqualTo("lapsed");
        } finally {
            other.signal("CONT");
        }
        order.openAt(other);
        assertReplays(one, order, first.join());
    }
}
