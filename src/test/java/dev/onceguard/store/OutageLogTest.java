package dev.onceguard.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.impl.NoOpLog;
import org.junit.jupiter.api.Test;

class OutageLogTest {
    private final StoreException failure = new StoreException("No reply", true);
    private final List<String> lines = new ArrayList<>();
    private final AtomicLong now = new AtomicLong(-1);
    private final OutageLog outages = new OutageLog(
            new NoOpLog() {
                @Override
                public void warn(Object message) {
                    lines.add("down");
                }

                @Override
                public void info(Object message) {
                    lines.add("up");
                }
            },
            now::get);

    @Test
    void aLongOutageIsLoggedOnce() {
        outages.answered();
        outages.failed(failure);
        now.addAndGet(OutageLog.DISTANCE.toNanos());
        outages.failed(failure);
        outages.answered();
        outages.answered();

        assertThat(lines).containsExactly("down", "up");
    }

    @Test
    void aStoreThatFailsAndAnswersByTurnsIsWarnedOfAtADistance() {
        for (int i = 0; i < 150; i++) {
            outages.failed(failure);
            outages.answered();
            now.addAndGet(OutageLog.DISTANCE.dividedBy(100).toNanos());
        }

        assertThat(lines).containsExactly("down", "up", "down", "up");
    }
}
