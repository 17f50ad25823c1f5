package dev.onceguard.finishing;

import dev.onceguard.testing.RedisCluster;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ClusterFinishingTest extends OperatorContract {
    @AutoClose
    private final RedisCluster cluster = new RedisCluster();

    @Override
    String[] store() {
        return cluster.with();
    }
}
