package dev.onceguard.service.lab;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.StringRedisTemplate;

/** GET the token, then DEL it. The strategies differ in the lock around those two steps. */
@RequiredArgsConstructor
final class RedisStrategy implements Strategy {
    private static final String PREFIX = "lab:token:";

    private final LabTokens tokens;
    private final StringRedisTemplate redis;
    private final Function<String, @Nullable Lock> lockOf;
    private final boolean lockTheWork;

    @Override
    public String issue(@Nullable String businessType) {
        String token = tokens.create(businessType);
        store(token);
        return token;
    }

    @Override
    public void pass(@Nullable String presented, Runnable work) {
        String token = LabTokens.checked(presented);
        if (lockTheWork) {
            locked(token, () -> {
                LabTokens.work(take(token), work, () -> store(token));
                return true;
            });
        } else {
            LabTokens.work(locked(token, () -> take(token)), work, () -> store(token));
        }
    }

    private boolean take(String token) {
        if (redis.opsForValue().get(PREFIX + token) == null) {
            return false;
        }
        redis.delete(PREFIX + token);
        return true;
    }

    @SneakyThrows(InterruptedException.class)
    private boolean locked(String token, BooleanSupplier step) {
        Lock lock = lockOf.apply(token);
        if (lock == null) {
            return step.getAsBoolean();
        }
        if (!lock.tryLock(RacePlan.TIME_LIMIT.toMillis(), MILLISECONDS)) {
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        try {
            return step.getAsBoolean();
        } finally {
            lock.unlock();
        }
    }

    private void store(String token) {
        redis.opsForValue().set(PREFIX + token, "HI", LabTokens.LIFE);
    }

    @Override
    public void forget(List<String> used) {
        redis.delete(used.stream().map(token -> PREFIX + token).toList());
    }
}
