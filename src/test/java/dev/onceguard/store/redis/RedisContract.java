package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.Claim;
import dev.onceguard.store.Answer;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreContract;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
public abstract class RedisContract extends StoreContract {
    /** Redis's clock cannot be moved, so this moves leases and expiries the other way. */
    private static final String AGE = """
            local left = redis.call('PTTL', KEYS[1]) - ARGV[1]
            local value = redis.call('GET', KEYS[1])
            if left <= 0 then return redis.call('DEL', KEYS[1]) end
            if value:sub(1, 2) == '\\1R' then
              value = value:sub(1, 56) .. struct.pack('>i8', struct.unpack('>i8', value, 57) - ARGV[1]) .. value:sub(65)
            elseif value:sub(1, 1) == '\\2' then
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
                "redis.call('SETRANGE', KEYS[1], 0, '\\3')",
                "redis.call('SETRANGE', KEYS[1], 1, '?')",
                "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, -2))",
                "redis.call('SET', KEYS[1], '')",
                "redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[1], 'a', 'b')"
            })
    void aDamagedOrNewerRecordIsNeverTreatedAsAbsent(String damage) {
        Claim claim = running(key());
        store.complete(claim, ANSWER);
        forEachKey((redis, key) -> redis.eval(damage, 1, key));

        assertThat(store.complete(claim, ANSWER)).isFalse();
        store.release(claim.id(), claim.owner());

        assertThat(store.claim(attempt(claim.submission(), Claim.Mode.RERUN))).isEqualTo(ClaimResult.UNREADABLE);
    }

    @Test
    void anAnswerIsWithheldUntilTheClaimHasRoomForIt() {
        Claim claim = running(key());
        Answer answer = new Answer(new byte[20_000]);
        store.complete(claim, answer);
        Claim retry = attempt(claim.submission(), Claim.Mode.HOLD);
        int size = ((ClaimResult.TooLarge) store.claim(retry.withAnswerRoom(Claim.SMALL_ANSWER))).size();
        assertThat(store.claim(retry.withAnswerRoom(size))).isEqualTo(new ClaimResult.Done(answer));
    }

    @Test
    void everyKeyExpires() {
        store.doubt(running(key()));
        store.complete(running(key()), ANSWER);
        store.renew(running(key()));
        Claim released = running(token(Store.ANYONE, TOKEN_TTL));
        store.release(released.id(), released.owner());

        List<Long> lives = new ArrayList<>();
        forEachKey((redis, key) -> lives.add(redis.pttl(key)));
        assertThat(lives).hasSize(5).allMatch(life -> life > 0);
    }

    @Test
    void anEmptiedScriptCacheGoesUnnoticed() {
        Claim claim = running(key());
        forEachKey((redis, key) -> redis.scriptFlush());
        assertThat(Together.run(8, i -> retry(key()))).containsOnly(FIRST);
        assertThat(store.complete(claim, ANSWER)).isTrue();
    }
}
