package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.onceguard.store.TimedCalls;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Runs scripts through Spring Data's connection, which works with any driver and topology. It bypasses the
 * application's templates, whose serialisers and open transactions are not ours.
 */
final class SpringDataRunner implements ScriptRunner {
    private final RedisConnectionFactory factory;
    private final TimedCalls calls;

    SpringDataRunner(RedisConnectionFactory factory, Duration timeout) {
        this.factory = factory;
        this.calls = new TimedCalls(timeout, true);
    }

    @Override
    public byte[] run(Script script, int keyCount, byte[][] keysAndArguments) {
        return calls.call(() -> {
            try (RedisConnection connection = factory.getConnection()) {
                return requireNonNull(evaluate(connection.scriptingCommands(), script, keyCount, keysAndArguments));
            }
        });
    }

    private static byte @Nullable [] evaluate(
            RedisScriptingCommands redis, Script script, int keyCount, byte[][] keysAndArguments) {
        try {
            return redis.evalSha(new String(script.sha, US_ASCII), ReturnType.VALUE, keyCount, keysAndArguments);
        } catch (RuntimeException e) {
            if (!Script.isMissing(e)) {
                throw e;
            }
            return redis.eval(script.source, ReturnType.VALUE, keyCount, keysAndArguments);
        }
    }

    @Override
    public void close() {
        calls.close();
    }
}
