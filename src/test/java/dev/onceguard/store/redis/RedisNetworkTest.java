package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.PendingCall;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.testing.App;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** The guard's connections on a network that is slow, narrow or forgetful. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"jedis", "lettuce"})
class RedisNetworkTest {
    /** Longer than any test waits, so that no timeout comes to the rescue. */
    private static final Duration NEVER = Duration.ofHours(1);

    private static final int MEGABYTE = 1 << 20;

    @Parameter
    String driver;

    @AutoClose
    private final RedisProcess redis = new RedisProcess("proto-max-bulk-len 1mb");

    @AutoClose
    private final FaultProxy proxy = new FaultProxy(redis.port);

    private App client;
    private ScriptRunner runner;

    /** Opens both sockets, and has Redis cache the script. */
    private void connect(Duration timeout) {
        client = RedisClientApp.start(driver, "spring.data.redis.url=redis://127.0.0.1:" + proxy.port());
        runner = ScriptRunner.open(client.bean(RedisConnectionFactory.class), timeout, 0);
        assertAnswered(set("warm", 1));
        assertAnswered(set("warm", MEGABYTE));
    }

    @AfterEach
    void disconnect() {
        runner.close();
        client.close();
    }

    private CompletableFuture<byte[]> set(String key, int size) {
        return set(key, size, 0);
    }

    private CompletableFuture<byte[]> set(String key, int size, int replySize) {
        return runner.run(Writes.set(key, size, replySize));
    }

    private static void assertAnswered(CompletableFuture<byte[]> call) {
        await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5)).until(call::isDone);
        assertThat(call.join()).containsExactly('Y');
    }

    private void awaitKey(String key) {
        await().until(() -> redis.<Boolean>ask(jedis -> jedis.exists(key)));
    }

    private static void assertFails(CompletableFuture<byte[]> call, boolean sent) {
        await().until(call::isDone);
        assertThatThrownBy(() -> Stages.await(call))
                .isInstanceOfSatisfying(StoreException.class, failure -> assertThat(failure.sent())
                        .isEqualTo(sent));
    }

    @Test
    void aCallDoesNotWaitForTheReplyToAnEarlierOne() {
        connect(NEVER);
        proxy.dropReplies = true;
        CompletableFuture<byte[]> first = set("first", 1);
        awaitKey("first");

        CompletableFuture<byte[]> second = set("second", 1);

        awaitKey("second");
        assertThat(List.of(first, second)).noneMatch(CompletableFuture::isDone);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSmallCallDoesNotWaitForALargeOne(boolean largeByItsReply) {
        connect(NEVER);
        proxy.swallowFrom.set("stuck");
        CompletableFuture<byte[]> large = largeByItsReply ? set("stuck", 1, MEGABYTE) : set("stuck", MEGABYTE);
        await().until(() -> proxy.swallowFrom.get() == null);

        assertAnswered(set("small", 1));
        assertThat(large).isNotDone();
    }

    @Test
    void aCallThatIsGivenUpWhileItsSocketOpensIsNeverSent() {
        redis.freeze();
        client = RedisClientApp.start(driver, redis.property(), "spring.data.redis.timeout=1h");
        runner = ScriptRunner.open(client.bean(RedisConnectionFactory.class), NEVER, 0);
        boolean sent = ((PendingCall<?>) set("given up", 1)).giveUp();
        redis.thaw();

        assertAnswered(set("later", 1));
        assertAnswered(set("later", 1));

        assertThat(sent).isFalse();
        assertThat(redis.<Boolean>ask(jedis -> jedis.exists("given up"))).isFalse();
    }

    @Test
    void aCallWhoseReplyIsLostCountsAsSentAndIsNotSentAgainOnceGivenUp() {
        connect(NEVER);
        proxy.dropReplies = true;
        CompletableFuture<byte[]> call = set("lost", 1);
        awaitKey("lost");

        assertThat(((PendingCall<?>) call).giveUp()).isTrue();

        redis.ask(Jedis::flushAll);
        proxy.cut();
        assertAnswered(set("later", 1));
        assertAnswered(set("later", 1));
        assertThat(redis.<Boolean>ask(jedis -> jedis.exists("lost"))).isFalse();
    }

    @Test
    void aSentCallThatFindsNoSecondSocketStillCountsAsSent() {
        connect(NEVER);
        proxy.dropReplies = true;
        CompletableFuture<byte[]> call = set("lost", 1);
        awaitKey("lost");

        redis.kill();
        proxy.cut();

        assertFails(call, true);
    }

    @Test
    void onlyAFewLargeCallsAreInFlightAtOnce() {
        connect(NEVER);
        redis.ask(Jedis::flushAll);
        proxy.dropReplies = true;
        List<CompletableFuture<byte[]>> calls = IntStream.range(0, 12)
                .mapToObj(i -> set("large" + i, 1, MEGABYTE))
                .toList();

        await().during(Duration.ofMillis(300)).until(() -> redis.ask(Jedis::dbSize), keys -> keys == 3);

        proxy.cut();
        calls.forEach(RedisNetworkTest::assertAnswered);
    }

    @Test
    void aCallThatRedisRejectsByClosingTheSocketFailsNoOther() {
        connect(NEVER);
        List<CompletableFuture<byte[]>> rejected = new ArrayList<>();
        List<CompletableFuture<byte[]>> others = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            rejected.add(set("too large", 2 * MEGABYTE));
            others.add(set("small", 1));
            others.add(set("large", MEGABYTE / 2));
        }

        others.forEach(RedisNetworkTest::assertAnswered);
        rejected.forEach(call -> assertFails(call, true));
    }

    @Test
    void aCallSurvivesAnIdleSocketThatRedisHasClosed() {
        connect(NEVER);

        assertThat(redis.<Long>ask(jedis -> jedis.clientKill(new ClientKillParams().type(ClientType.NORMAL))))
                .isGreaterThanOrEqualTo(2);

        assertAnswered(set("small", 1));
        assertAnswered(set("large", MEGABYTE));
    }

    @Test
    void aCallSurvivesASocketThatIsClosedAsItIsSent() {
        connect(NEVER);
        proxy.cutAfter.set("cut");

        assertAnswered(set("cut", 1));

        assertThat(proxy.cutAfter).hasNullValue();
    }

    @Test
    void aCallToARedisThatIsDownCountsAsUnsent() {
        client = RedisClientApp.start(driver, redis.property());
        redis.kill();
        runner = ScriptRunner.open(client.bean(RedisConnectionFactory.class), NEVER, 0);

        assertFails(set("refused", 1), false);
    }

    @Test
    void aSocketThatWasDroppedSilentlyIsClosedAtTheTimeoutAndTheNextCallOpensAnother() {
        connect(Duration.ofSeconds(3));
        proxy.forgetConnections();

        assertFails(set("lost", 1), true);

        assertAnswered(set("later", 1));
        assertThat(redis.<Boolean>ask(jedis -> jedis.exists("lost"))).isFalse();
    }
}
