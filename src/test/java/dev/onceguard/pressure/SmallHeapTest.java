package dev.onceguard.pressure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The application is a JVM of its own with a 256 MB heap and the default collector. An OutOfMemoryError would end it. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"lettuce", "jedis", "jdbc"})
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SmallHeapTest {
    private static final int MEGABYTE = 1 << 20;
    private static final String NO_ROOM = "503 store_unavailable";

    private static Database database;
    private static AppProcess app;

    @Parameter
    String store;

    @BeforeParameterizedClassInvocation
    static void start(String store) {
        database = LedgerApp.database(store.equals("jdbc") ? "postgresql" : "h2");
        app = AppProcess.of(
                        List.of("-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"),
                        PressureApp.class,
                        store.equals("jdbc")
                                ? database.with("onceguard.store-timeout=20s")
                                : new String[] {
                                    SharedRedis.property(),
                                    "spring.data.redis.client-type=" + store,
                                    "onceguard.store-timeout=20s",
                                    "onceguard.retention=1m"
                                })
                .ready();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
        database.close();
    }

    @AfterEach
    void everythingIsGivenBack() {
        await().until(SmallHeapTest::buffered, bytes -> bytes == 0);
    }

    private static long buffered() {
        return Long.parseLong(app.get("/buffered").send().text());
    }

    @Test
    void twoHundredLargeAnswersAtOnceArriveWholeAndNoneRunsAgain() {
        List<Call> calls = Stream.generate(
                        () -> app.post("/answer?size=" + MEGABYTE).newKey())
                .limit(200)
                .toList();
        List<Reply> firsts = Together.run(
                200, i -> calls.get(i).header("Crowd", "200 answers").send());
        assertThat(firsts)
                .allMatch(reply ->
                        reply.outcome().equals("200") && reply.response().body().length == MEGABYTE);

        assertThat(IntStream.range(0, 200).mapToObj(i -> {
                    Reply repeat = calls.get(i).send();
                    return repeat.replayed()
                            ? "same " + repeat.text().equals(firsts.get(i).text())
                            : repeat.outcome();
                }))
                .isSubsetOf("same true", "409 duplicate")
                .contains("409 duplicate");
    }

    @Test
    void twoHundredLargeReplaysAtOnceArriveWholeOrMayBeRetried() {
        Call call = app.post("/answer?size=" + MEGABYTE).newKey();
        String first = call.send().text();
        assertThat(Together.run(200, i -> {
                    Reply repeat = call.send();
                    return repeat.replayed() ? "same " + repeat.text().equals(first) : repeat.outcome();
                }))
                .isSubsetOf("same true", NO_ROOM)
                .contains("same true");
    }

    @Test
    void sixteenOfTheHeaviestBodiesRunOrAreRefusedBeforeTheirClaim() {
        byte[] json = IntStream.range(0, 900_000)
                .mapToObj(i -> "\"" + Integer.toString(i, 36) + "\":{}")
                .collect(Collectors.joining(",", "{", "}"))
                .getBytes(UTF_8);
        List<Call> calls =
                Stream.generate(() -> app.post("/upload").newKey()).limit(16).toList();
        List<Reply> replies = Together.run(16, i -> calls.get(i)
                .body(
                        "application/json",
                        HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(json)))
                .send());

        assertThat(replies)
                .extracting(reply -> reply.status() == 200 ? reply.text() : reply.outcome())
                .containsOnly("" + json.length, NO_ROOM);
        for (int i = 0; i < 16; i++) {
            assertThat(calls.get(i).json("{}").outcome())
                    .isEqualTo(replies.get(i).status() == 200 ? "422 key_reused" : "200");
        }
    }

    @Test
    void stalledUploadsHoldWhatHasArrivedAndLeaveRoomForSmallOnes() throws IOException {
        List<Socket> stalled = new ArrayList<>(List.of(stall(MEGABYTE)));
        await().until(SmallHeapTest::buffered, bytes -> bytes > MEGABYTE * 0.9);
        assertThat(buffered()).isLessThan((long) (MEGABYTE * 1.1));

        stalled.addAll(Together.run(16, i -> stall(17 * MEGABYTE / 2)));
        assertThat(Stream.of(10, 200_000))
                .extracting(size -> app.post("/upload-later")
                        .newKey()
                        .body("text/plain", "x".repeat(size))
                        .send()
                        .text())
                .containsExactly("10", "200000");
        for (Socket socket : stalled) {
            socket.close();
        }
    }

    @SneakyThrows
    private static Socket stall(int sent) {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
        socket.getOutputStream()
                .write(("POST /upload HTTP/1.1\r\nHost: test\r\nContent-Length: " + 9 * MEGABYTE
                                + "\r\nIdempotency-Key: " + UUID.randomUUID() + "\r\n\r\n")
                        .getBytes(UTF_8));
        socket.getOutputStream().write(new byte[sent]);
        return socket;
    }

    /** It is last, so that the others run in the minute before the first purge. */
    @Order(Integer.MAX_VALUE)
    @Test
    void thePurgeTakesMoreExpiredAnswersThanTheHeapHolds() {
        assumeThat(store).isEqualTo("jdbc");
        database.sql()
                .sql(
                        "INSERT INTO onceguard_record (id, format, state, attempt, lease_end, expires_at, token_life, retention, started_at, answer)"
                                + " SELECT 'expired-' || n, 1, 'D', 1, 0, 0, 0, 0, 0, repeat('x', 1000000)::bytea FROM generate_series(1, 300) n")
                .update();
        await().atMost(Duration.ofMinutes(2))
                .until(
                        () -> database.count("SELECT COUNT(*) FROM onceguard_record WHERE expires_at = 0"),
                        rows -> rows == 0);
    }

    @Test
    void transactionalAnswersLargerThanTheHeapCommitAndArriveWhole() {
        assumeThat(store).isEqualTo("jdbc");
        List<Job> jobs = Stream.generate(Job::create).limit(8).toList();
        assertThat(Together.run(8, i -> jobs.get(i)
                        .at(app, "/row")
                        .header("Crowd", "8 rows")
                        .send()
                        .response()
                        .body()
                        .length))
                .containsOnly(48 * MEGABYTE);
        assertThat(jobs).allSatisfy(job -> {
            assertThat(job.at(app, "/row").header("Crowd", "1 repeat").outcome())
                    .isEqualTo("409 duplicate");
            assertThat(LedgerApp.rows(database, job)).hasSize(1);
        });
    }
}
