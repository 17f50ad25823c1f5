package dev.onceguard.release;

import dev.onceguard.testing.RedisProcess;
import java.util.stream.Stream;

class RedisRollingUpgradeTest extends RollingUpgrade {
    @Override
    Stream<String> startStore() {
        return Stream.of(own(new RedisProcess()).property());
    }
}
