package dev.onceguard.run;

import java.time.Duration;
import java.util.UUID;
import java.util.regex.Pattern;

/** A key that is a UUID of version 7 says when it was made. */
public final class KeyAge {
    /** Only with its hyphens: one in 64 random keys of 32 hex digits would otherwise pass for one. */
    private static final Pattern VERSION_7 =
            Pattern.compile("(?i)[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}");

    private KeyAge() {}

    /** False for any other key. */
    public static boolean exceeds(String key, Duration age) {
        return VERSION_7.matcher(key).matches()
                && System.currentTimeMillis() - (UUID.fromString(key).getMostSignificantBits() >>> 16) > age.toMillis();
    }
}
