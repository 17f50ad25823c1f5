package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.Claim;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Attempts;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Slot;
import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Jedis;

/** Each claim that times out owes a release, so after a stall there are many. They must not prolong it. */
class RedisReleaseTest {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    @AutoClose
    private final App client = RedisClientApp.start("lettuce", "spring.data.redis.port=" + redis.port);

    @AutoClose
    private final BlockingStore store = new BlockingStore(
            new RedisStore(client.bean(RedisConnectionFactory.class), "", Duration.ofSeconds(5), 0, true));

    @Test
    void aReleaseThatMeetsAnothersLargeAnswerIsOneSmallCall() {
        Duration minute = Duration.ofMinutes(1);
        Submission key = Submission.ofKey("charge", "key", "", Digest.NONE);
        Claim lost = new Claim(key, null, UUID.randomUUID(), Claim.Mode.HOLD, true, minute, minute, minute, minute, 0);
        store.swap(key.id(), Slot.EMPTY, Slot.Row.ofFinal(1, minute.toMillis(), new byte[900_000]));
        assertThat(new Attempts(store).find(key.id()).state()).isEqualTo(RecordState.DONE);

        try (Jedis watcher = new Jedis("127.0.0.1", redis.port)) {
            watcher.configResetStat();
            new Attempts(store).giveUp(lost, Slot.EMPTY);

            assertThat(watcher.info("stats")).containsPattern("total_net_output_bytes:\\d{1,3}\\s");
            assertThat(watcher.info("commandstats")).containsPattern("cmdstat_eval(sha)?:calls=1,");
        }
    }
}
