package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static net.bytebuddy.matcher.ElementMatchers.isMethod;
import static net.bytebuddy.matcher.ElementMatchers.nameMatches;
import static net.bytebuddy.matcher.ElementMatchers.none;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Together;
import java.lang.instrument.Instrumentation;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.agent.builder.ResettableClassFileTransformer;
import net.bytebuddy.asm.Advice;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Throws an Error on entry to random methods of the transport, on its own threads and on Lettuce's. */
@Tag("full")
class RedisTransportErrorTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final long HOUR = Duration.ofHours(1).toMillis();
    private static final AtomicInteger ERRORS_LEFT = new AtomicInteger();

    /** Its code is copied to the start of each method. */
    static final class Saboteur {
        private Saboteur() {}

        @Advice.OnMethodEnter
        static void enter() {
            maybeThrow();
        }
    }

    static void maybeThrow() {
        if (Thread.currentThread().getName().matches("(onceguard-redis|onceguard-connect|lettuce-).*")
                && ThreadLocalRandom.current().nextInt(200) == 0
                && ERRORS_LEFT.getAndDecrement() > 0) {
            throw new OutOfMemoryError("thrown by the test");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void everyCallEndsWithItsOwnReplyOrAFailureAndTheStoreGoesOn(String driver) {
        Instrumentation jvm = ByteBuddyAgent.install();
        ResettableClassFileTransformer sabotage = new AgentBuilder.Default()
                .disableClassFormatChanges()
                .with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION)
                .ignore(none())
                .type(nameMatches("dev\\.onceguard\\.store\\.redis\\.(?!Redis|Record)[\\w$]+"))
                .transform((type, description, loader, module, domain) ->
                        type.visit(Advice.to(Saboteur.class).on(isMethod())))
                .installOn(jvm);
        try (RedisProcess redis = new RedisProcess();
                App client = RedisClientApp.start(driver, redis.property());
                RedisStore store =
                        new RedisStore(client.bean(RedisConnectionFactory.class), "test:", TIMEOUT, 0, true);
                TimedStore timed = new TimedStore(store, TIMEOUT)) {
            ERRORS_LEFT.set(100);
            Together.run(8, thread -> {
                while (ERRORS_LEFT.get() > 0) {
                    storeAndReplay(timed, thread % 4 == 0 ? 2000 : 1);
                }
                return thread;
            });
            storeAndReplay(timed, 1);
            storeAndReplay(timed, 2000);
        } finally {
            ERRORS_LEFT.set(0);
            sabotage.reset(jvm, AgentBuilder.RedefinitionStrategy.RETRANSFORMATION);
        }
    }

    private static void storeAndReplay(TimedStore store, int repeats) {
        String key = UUID.randomUUID().toString();
        RecordId id = RecordId.ofKey("charge", "", key);
        byte[] answer = key.repeat(repeats).getBytes(UTF_8);
        Slot.Row running = new Slot.Row(
                Slot.Row.FORMAT,
                Kind.RUNNING,
                UUID.randomUUID(),
                1,
                0,
                HOUR,
                Slot.Row.NEVER,
                HOUR,
                List.of(key.getBytes(UTF_8)));
        Slot done = Slot.Row.ofFinal(2, HOUR, answer);

        Slot first = insist(store, target -> target.swap(id, Slot.EMPTY, running, 0));
        Slot completed = insist(store, target -> target.swap(id, running, done, 0));
        Slot second = insist(store, target -> target.swap(id, Slot.EMPTY, running.withVersion(3), answer.length + 64));

        assertThat(((Slot.Row) first).body()).isEqualTo(running.body());
        assertThat(completed).isSameAs(done);
        assertThat(((Slot.Row) second).body()).isEqualTo(answer);
    }

    private static <T> T insist(TimedStore store, Function<Store, CompletableFuture<T>> step) {
        for (int tries = 1; ; tries++) {
            try {
                return store.await(step);
            } catch (StoreException e) {
                assertThat(tries).as(e.getMessage()).isLessThan(10);
            }
        }
    }
}
