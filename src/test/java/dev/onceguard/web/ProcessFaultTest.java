package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The owner is a JVM of its own with a 256 MB heap. Retries go to an instance in this one. */
@Tag("full")
class ProcessFaultTest {
    @AutoClose
    static final AppProcess owner = AppProcess.of(GuardedApp.class, SharedRedis.property(), "onceguard.lease=2s");

    @AutoClose
    static final App other = App.start(GuardedApp.class, SharedRedis.property(), "onceguard.lease=2s");

    private static boolean ended;

    private final Job job = Job.create();

    @BeforeEach
    void startOwner() {
        if (ended) {
            owner.start();
            ended = false;
        }
        owner.ready();
        await().until(() -> owner.post("/charge").newKey().outcome(), "201"::equals);
    }

    private CompletableFuture<Reply> begin(Job work, String path, String then) {
        CompletableFuture<Reply> reply =
                work.at(owner, path).header("Script", "wait " + then).start();
        await().until(() -> owner.get("/runs/" + work.id).send().text(), "1"::equals);
        return reply;
    }

    @Test
    void afterKillARetryIsHeldAndNeverRuns() {
        CompletableFuture<Reply> first = begin(job, "/charge", "");
        ended = true;
        owner.kill();
        assertThat(job.at(other, "/charge").onceEnded().outcome()).isEqualTo("409 outcome_unknown");
        assertThat(first).isCompletedExceptionally();
        assertThat(job.runs()).isZero();
    }

    @Test
    void aPausedOwnerCompletesItsOwnRecordAndLeavesASuccessorsAlone() {
        Job succeeds = Job.create();
        Job fails = Job.create();
        List<CompletableFuture<Reply>> firsts =
                List.of(begin(job, "/charge", ""), begin(succeeds, "/rerun", ""), begin(fails, "/rerun", "fail"));
        owner.signal("STOP");
        assertThat(job.at(other, "/charge").onceEnded().outcome()).isEqualTo("409 outcome_unknown");
        List<Call> reruns = List.of(succeeds.at(other, "/rerun"), fails.at(other, "/rerun"));
        assertThat(reruns).extracting(call -> call.onceEnded().outcome()).containsOnly("200");
        List<String> successors =
                reruns.stream().map(call -> call.send().text()).toList();

        owner.signal("CONT");
        Stream.of(job, succeeds, fails)
                .forEach(each -> owner.post("/open/" + each.id).send());
        firsts.forEach(CompletableFuture::join);

        assertThat(job.at(other, "/charge").send().text())
                .isEqualTo(firsts.get(0).join().text());
        assertThat(reruns).extracting(call -> call.send().text()).isEqualTo(successors);
    }

    @Test
    void afterTermTheWorkIsFinishedAndRecorded() {
        CompletableFuture<Reply> first =
                job.at(owner, "/charge").header("Script", "linger").start();
        await().until(() -> owner.get("/runs/" + job.id).send().text(), "1"::equals);
        ended = true;
        owner.signal("TERM");
        assertThat(first).isNotDone();
        owner.awaitExit();

        assertThat(first.join().outcome()).isEqualTo("201");
        assertThat(job.at(other, "/charge").send().text())
                .isEqualTo(first.join().text());
    }

    @Test
    void bodiesPastTheLimitsAreRefusedAndTheHeaviestAllowedOnesFit() {
        Call call = owner.post("/charge");
        byte[] large = new byte[(10 << 20) + 1];
        assertThat(call.newKey()
                        .body(
                                "text/plain",
                                HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large)))
                        .outcome())
                .isEqualTo("413 request_too_large");
        assertThat(call.newKey().json("[".repeat(1 << 20)).outcome()).isEqualTo("413 request_too_large");

        String members = IntStream.range(0, 850_000)
                .mapToObj(i -> "\"" + Integer.toString(i, 36) + "\":{}")
                .collect(Collectors.joining(","));
        assertThat(call.newKey()
                        .json("{\"a\":".repeat(150) + "{" + members + "}".repeat(151))
                        .outcome())
                .isEqualTo("201");
        assertThat(owner.post("/plain")
                        .body("text/plain", HttpRequest.BodyPublishers.ofByteArray(large))
                        .send()
                        .text())
                .endsWith(" " + large.length);
    }

    @Test
    void aDeclaredLengthPastTheLimitIsRefusedBeforeAnyOfTheBodyComes() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), owner.port())) {
            socket.setSoTimeout(10_000);
            socket.getOutputStream()
                    .write(
                            "POST /charge HTTP/1.1\r\nHost: test\r\nIdempotency-Key: k\r\nContent-Length: 9000000000\r\n\r\n"
                                    .getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 413");
        }
    }
}
