package dev.onceguard.engine;

import dev.onceguard.testing.RedisCluster;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ClusterEngineTest extends RedisEngineContract {
    @Override
    Site site() {
        return new RedisSite(new RedisCluster());
    }
}
