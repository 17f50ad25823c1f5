package dev.onceguard.engine;

import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisTopology;

class RedisEngineTest extends RedisEngineContract {
    @Override
    Site site() {
        return new RedisSite(new RedisTopology.Standalone(new RedisProcess()));
    }
}
