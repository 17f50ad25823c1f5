package dev.onceguard.store.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.record.Claim;
import dev.onceguard.store.Attempts.Met;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordsContract;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class MemoryStoreTest extends RecordsContract {
    private final AtomicLong clock = new AtomicLong();

    private final AtomicLong looks = new AtomicLong();

    /** It looks at the clock once for each row that it reads. */
    @AutoClose
    private final MemoryStore rows = new MemoryStore(16 << 20, () -> {
        looks.incrementAndGet();
        return clock.get();
    });

    @AutoClose
    private final BlockingStore store = new BlockingStore(new RowStore(rows, ""));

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

        assertSwaps(RecordId.ofPage(UUID.randomUUID()), Slot.EMPTY, row(Kind.FINAL));
        assertThat(attempts().complete(early, ANSWER)).isTrue();
        assertThat(retry(early.submission())).isEqualTo(Met.ended(ANSWER));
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
            attempts().doubt(running(key()));
            attempts().complete(running(key()), ANSWER);
        }
        long before = looks.get();

        assertThat(store.scan(10)).flatExtracting(Store.Scan::found).hasSize(1000);
        // The sweeper looks too, once a second.
        assertThat(looks.get() - before).isLessThan(1200);
    }
}
