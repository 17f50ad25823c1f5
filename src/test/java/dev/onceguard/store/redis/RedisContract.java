package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import dev.onceguard.record.Claim;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordsContract;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Jedis;

/** The store contract on Redis, for any driver and topology. */
public abstract class RedisContract extends RecordsContract {
    /** Redis's clock cannot be moved, so this moves leases and expiries the other way. */
    private static final String AGE = """
            if redis.call('TYPE', KEYS[1]).ok ~= 'string' then return 0 end
            local left = redis.call('PTTL', KEYS[1]) - ARGV[1]
            local value = redis.call('GET', KEYS[1])
            if left <= 0 then return redis.call('DEL', KEYS[1]) end
            if value:find('^\\3[RUD]') then
              value = value:sub(1, 26) .. struct.pack('>i8', struct.unpack('>i8', value, 27) - ARGV[1]) .. value:sub(35)
            end
            return redis.call('SET', KEYS[1], value, 'PX', left)
            """;

    protected final String prefix = UUID.randomUUID() + ":";

    @AutoClose
    private BlockingStore store;

    protected abstract RedisConnectionFactory factory();

    /** New connections to every primary. */
    protected abstract List<Jedis> primaries();

    @BeforeEach
    void openStore() {
        store = new BlockingStore(new RedisStore(factory(), prefix, Duration.ofSeconds(5), 0, true));
    }

    @Override
    protected BlockingStore store() {
        return store;
    }

    @Override
    protected void advance(Duration time) {
        forEachKey((redis, key) -> redis.eval(AGE, 1, key, "" + time.toMillis()));
    }

    private void forEachKey(BiConsumer<Jedis, String> action) {
        for (Jedis redis : primaries()) {
            try (redis) {
                redis.keys(prefix + "*").forEach(key -> action.accept(redis, key));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis.call('SETRANGE', KEYS[1], 0, '\\4')",
                "redis.call('SETRANGE', KEYS[1], 1, '?')",
                "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, 5))",
                "redis.call('SET', KEYS[1], '')",
                "redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[1], 'a', 'b')"
            })
    void aDamagedOrNewerRecordIsNeverTreatedAsAbsent(String damage) {
        Claim claim = running(key());
        attempts().complete(claim, ANSWER);
        forEachKey((redis, key) -> redis.eval(damage, 1, key));

        assertChangesNothing(claim);
        assertThat(attempts().claim(attempt(claim.submission(), Claim.Mode.RERUN)))
                .isEqualTo(UNREADABLE);

        Slot damaged = store.read(claim.id());
        Slot next = row(Kind.CLOSED);
        assertThat(store.swap(id(false), damaged, next)).isEqualTo(Slot.EMPTY);
        assertSwaps(claim.id(), damaged, next);
    }

    @Test
    void aRowThatHasEndedIsWithheldUntilThereIsRoomForIt() {
        Slot done = row(Kind.FINAL).withBody(noise(20_000));
        RecordId id = put(done);
        int size = ((Slot.Withheld) store.read(id, 16_000)).size();

        assertThat(store.swap(id, Slot.EMPTY, row(Kind.RUNNING), size - 1)).isInstanceOf(Slot.Withheld.class);
        assertIs(store.swap(id, Slot.EMPTY, row(Kind.RUNNING), size), done);
    }

    @Test
    void aTokenIsAPlainStringThatIsDeletedAsItIsSpent() {
        RecordId id = put(TOKEN);
        Map<String, String> held = new HashMap<>();
        forEachKey((redis, key) -> held.put(key, redis.get(key)));
        assertThat(held).isEqualTo(Map.of(prefix + id.name(), "HI"));

        assertSwaps(id, TOKEN, row(Kind.CLOSED));

        List<String> keys = new ArrayList<>();
        forEachKey((redis, key) -> keys.add(key));
        assertThat(keys).containsExactly(prefix + "{" + prefix + id.name() + "}");
    }

    @Test
    void everyKeyExpires() {
        attempts().doubt(running(key()));
        attempts().complete(running(key()), ANSWER);
        attempts().renew(running(key()));
        attempts().release(running(token()));
        attempts().giveUp(attempt(key(), Claim.Mode.HOLD), Slot.EMPTY);

        List<Long> lives = new ArrayList<>();
        forEachKey((redis, key) -> lives.add(redis.pttl(key)));
        assertThat(lives).hasSize(5).allMatch(life -> life > 0);
    }

    @Test
    void aRowThatIsNoLongerScheduledLeavesNoHint() {
        Slot first = row(Kind.RUNNING).withPause(0);
        Slot successor = row(Kind.RUNNING).withPause(0);
        RecordId id = put(first);
        assertSwaps(id, first, successor);
        store.swap(id, first, row(Kind.RUNNING).withPause(0));
        assertSwaps(id, successor, Slot.EMPTY);

        await().untilAsserted(() -> forEachKey((redis, key) -> fail(key + " is left")));
    }

    @Test
    void anEmptiedScriptCacheGoesUnnoticed() {
        Claim claim = running(key());
        forEachKey((redis, key) -> redis.scriptFlush());
        assertThat(Together.run(8, i -> retry(key()))).containsOnly(FIRST);
        assertThat(attempts().complete(claim, ANSWER)).isTrue();
    }
}
