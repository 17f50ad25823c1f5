package dev.onceguard.encryption;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.onceguard.testing.RedisProcess;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("full")
class RedisSealingTest extends SealingContract {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    @Override
    String[] store() {
        return new String[] {redis.property()};
    }

    @Override
    String contents() {
        return redis.ask(client -> client.keys("*").stream()
                .map(key -> key + new String(client.get(key.getBytes(ISO_8859_1)), ISO_8859_1))
                .collect(Collectors.joining("\n")));
    }
}
