package dev.onceguard.testing;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.Extension;

/**
 * How long tests wait. A wait ends as soon as its condition holds, so the limits are those of a very busy machine. JUnit
 * finds this class in {@code META-INF/services}, and makes one before the first test.
 */
public final class Patience implements Extension {
    /** For a process or a server to come up. The helpers name it, since they also run outside JUnit. */
    public static final Duration START = Duration.ofMinutes(5);

    public Patience() {
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
        Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
    }
}
