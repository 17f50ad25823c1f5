package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Carries a script to Redis and its reply back. */
interface ScriptRunner extends AutoCloseable {
    CompletableFuture<byte[]> run(ScriptCall call);

    /** For a script whose keys, arguments and reply are all text. */
    default CompletableFuture<String> ask(Script script, List<String> keys, Object... arguments) {
        return run(ScriptCall.of(script, keys, arguments)).thenApply(reply -> new String(reply, UTF_8));
    }

    @Override
    void close();

    /** Uses connections of its own where the driver and its settings allow it. */
    static ScriptRunner open(RedisConnectionFactory factory, Duration timeout, int minReplicas) {
        Driver own = null;
        String driver = ClassUtils.getUserClass(factory).getSimpleName();
        if (driver.equals("LettuceConnectionFactory")) {
            own = LettuceDriver.of(factory);
        } else if (driver.equals("JedisConnectionFactory")
                && ClassUtils.isPresent(
                        "org.springframework.data.redis.connection.jedis.JedisClientBuilderCustomizer",
                        factory.getClass().getClassLoader())) {
            own = JedisDriver.of(factory);
        }
        if (own != null) {
            return new PipelineRunner(own, timeout, minReplicas);
        }
        Assert.state(
                minReplicas == 0,
                "onceguard.redis.min-replicas needs WAIT on the socket that sent the claim, which this connection cannot give."
                        + " Use a Lettuce factory that starts early and has no replica reads, or Jedis on Spring Boot 4.1 or newer; or set it to 0.");
        return new SpringDataRunner(factory);
    }
}
