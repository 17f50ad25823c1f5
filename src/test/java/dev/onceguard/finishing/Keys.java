package dev.onceguard.finishing;

import java.time.Duration;
import java.util.Locale;
import java.util.UUID;

/** Keys that are UUIDs of version 7. */
final class Keys {
    private Keys() {}

    static String madeAgo(Duration age) {
        return new UUID(
                        ((System.currentTimeMillis() - age.toMillis()) << 16) | 0x7000,
                        UUID.randomUUID().getLeastSignificantBits())
                .toString()
                .toUpperCase(Locale.ROOT);
    }
}
