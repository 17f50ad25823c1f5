package dev.onceguard.store.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.record.Claim;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.StoreContract;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.rows.MemoryStore;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MemoryStoreTest extends StoreContract {
    private final AtomicLong clock = new AtomicLong();

    private final AtomicLong looks = new AtomicLong();

    /** It looks at the clock once for each row that it reads. */
    private final MemoryStore rows = new MemoryStore(16 << 20, () -> {
        looks.incrementAndGet();
        return clock.get();
    });

    @AutoClose
    private BlockingStore store = new BlockingStore(new InProcessStore(rows));

    @Override
    protected BlockingStore store() {
        return store;
    }

    @Override
    protected void advance(Duration time) {
        clock.addAndGet(time.toMillis());
    }

    @Test
    void whenFullItRefusesNewKeysAndKeepsTheOldUntilTheyExpire() {
        Claim early = running(key());
        assertThatThrownBy(() -> IntStream.range(0, 100_000).forEach(i -> running(key())))
                .hasMessageContaining("full");

        assertThat(store.complete(early, ANSWER)).isTrue();
        assertThat(retry(early.submission())).isEqualTo(new ClaimResult.Done(ANSWER));
        advance(RETENTION.plus(PAST_LEASE));
        await().ignoreException(StoreException.class).until(() -> retry(key()), FIRST::equals);
    }

    @Test
    void expiredKeysAreLetGoWithNoFurtherCall() {
        String id = running(key()).id().name();
        WeakReference<byte[]> kept = new WeakReference<>(rows.read(id).row().data());
        System.gc();
        assertThat(kept.get()).isNotNull();

        advance(RETENTION.plus(PAST_LEASE));
        await().until(() -> {
            System.gc();
            return kept.refersTo(null);
        });
    }

    @Test
    void listingReadsEachDoubtOnceAndNoOtherRecord() {
        for (int i = 0; i < 1000; i++) {
            store.doubt(running(key()));
            store.complete(running(key()), ANSWER);
        }
        long before = looks.get();
        List<RecordView> listed = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            RecordView.Page page = store.list(cursor, 10);
            listed.addAll(page.records());
            cursor = page.next();
        }

        assertThat(listed).hasSize(1000);
        // The sweeper looks too, once a second.
        assertThat(looks.get() - before).isLessThan(1200);
    }
}
