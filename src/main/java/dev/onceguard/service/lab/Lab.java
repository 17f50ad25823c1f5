package dev.onceguard.service.lab;

import dev.onceguard.TokenGenerator;
import dev.onceguard.service.Gate;
import dev.onceguard.service.Parameters;
import dev.onceguard.service.TokenGate;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** The strategies by name, and the one track that they race on. */
@Component
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
public class Lab {
    /** What the page knows of a strategy before it races: where its tokens are, and how long its work will take. */
    record Entrant(String strategy, TokenPlaces.Store store, long leastMillis, boolean fits) {}

    private final Map<String, Strategy> strategies = new LinkedHashMap<>();
    private final AtomicReference<@Nullable Race> track = new AtomicReference<>();
    private final TokenPlaces stores;

    Lab(
            TokenGate gate,
            TokenGenerator generator,
            StringRedisTemplate redis,
            JdbcClient sql,
            TransactionTemplate transactions,
            TokenPlaces stores,
            @Value("${onceguard.key-prefix:idempotent:}") String prefix) {
        this.stores = stores;
        LabTokens tokens = new LabTokens(generator);
        Lock jvm = new ReentrantLock();
        RedisLockRegistry locks = new RedisLockRegistry(redis.getRequiredConnectionFactory(), "lab:lock");
        // Its default of 100 ms between tries would make these locks look slower than they need be.
        locks.setIdleBetweenTries(Duration.ofMillis(2));
        locks.setCacheCapacity(2000);
        strategies.put("unguarded", new RedisStrategy(tokens, redis, token -> null, false));
        strategies.put("synchronized", new RedisStrategy(tokens, redis, token -> jvm, false));
        strategies.put("token-lock", new RedisStrategy(tokens, redis, locks::obtain, false));
        strategies.put(
                "business-lock",
                new RedisStrategy(tokens, redis, token -> locks.obtain(token.substring(0, token.indexOf(':'))), true));
        strategies.put("lua", new LuaStrategy(gate, redis, prefix));
        strategies.put("unique-index", SqlStrategy.uniqueIndex(tokens, sql));
        strategies.put("row-lock", SqlStrategy.rowLock(tokens, sql, transactions));
        strategies.put("check-then-insert", SqlStrategy.checkThenInsert(tokens, sql));
    }

    public Gate gate(String name) {
        return strategy(name);
    }

    private Strategy strategy(String name) {
        Strategy strategy = strategies.get(name);
        if (strategy == null) {
            throw Parameters.invalid("strategy", "must be one of " + String.join(", ", strategies.keySet()));
        }
        stores.dropDeadConnections(strategy);
        return strategy;
    }

    List<Entrant> entrants(Parameters parameters) {
        return strategies.entrySet().stream()
                .map(entry -> {
                    RacePlan plan = RacePlan.ofAnyLength(entry.getKey(), parameters);
                    return new Entrant(plan.strategy(), stores.of(entry.getValue()), plan.leastMillis(), plan.fits());
                })
                .toList();
    }

    public RaceReport race(RacePlan plan) throws InterruptedException {
        Race race = new Race(plan, strategy(plan.strategy()));
        if (!track.compareAndSet(null, race)) {
            throw RaceProblems.anotherIsRunning();
        }
        try {
            return race.run();
        } finally {
            track.set(null);
        }
    }

    /** Only the race that was started with this id stops, so that one visitor's Stop leaves another's race alone. */
    void stop(int id) {
        Race race = track.get();
        if (race != null && id != 0 && race.id() == id) {
            race.stop();
        }
    }
}
