package dev.onceguard.store.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordsContract;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The contract over rows that are as awkward as the interface allows: none ever goes away, and every swap is sent twice. */
class RowStoreTest extends RecordsContract {
    private static final String PREFIX = "shop:";

    private final AtomicLong clock = new AtomicLong(1_800_000_000_000L);
    private final Awkward rows = new Awkward(clock);

    @AutoClose
    private final BlockingStore store = new BlockingStore(new RowStore(rows, PREFIX));

    @RequiredArgsConstructor
    static final class Awkward implements RecordStore {
        final NavigableMap<String, Row> kept = new TreeMap<>();
        private final AtomicLong clock;

        /** Runs once, before the next swap arrives. */
        final AtomicReference<Runnable> delay = new AtomicReference<>();

        @Override
        public synchronized Reading read(String id) {
            return new Reading(kept.get(id), Instant.ofEpochMilli(clock.get()));
        }

        @Override
        public boolean swap(String id, Row seen, Row next) {
            Optional.ofNullable(delay.getAndSet(null)).ifPresent(Runnable::run);
            synchronized (this) {
                if (!Objects.equals(kept.get(id), seen)) {
                    return false;
                }
                kept.compute(id, (same, old) -> next);
                return next == null;
            }
        }

        @Override
        public synchronized Page scanOpen(String cursor, int count) {
            List<String> ids = kept.tailMap(cursor, false).keySet().stream()
                    .filter(id -> kept.get(id).open())
                    .limit(count)
                    .toList();
            return new Page(ids, ids.isEmpty() ? null : ids.get(ids.size() - 1));
        }

        @Override
        public synchronized List<String> due(int count) {
            return kept.keySet().stream()
                    .filter(id ->
                            kept.get(id).dueAt() != null && kept.get(id).dueAt().toEpochMilli() <= clock.get())
                    .sorted(Comparator.comparing(id -> kept.get(id).dueAt()))
                    .limit(count)
                    .toList();
        }
    }

    @Override
    protected BlockingStore store() {
        return store;
    }

    @Override
    protected void advance(Duration time) {
        clock.addAndGet(time.toMillis());
    }

    @Test
    void aSwapLosesToAWriteThatComesBetweenItsReadAndItsOwnWrite() {
        RecordId id = id(false);
        Slot between = row(Kind.CLOSED);
        rows.delay.set(() -> store.swap(id, Slot.EMPTY, between));

        assertIs(store.swap(id, Slot.EMPTY, row(Kind.RUNNING)), between);
    }

    @Test
    void aSwapDoesNotLoseToARenewal() {
        Slot running = row(Kind.RUNNING);
        RecordId id = put(running);
        rows.delay.set(() -> store.swap(id, running, running));

        assertSwaps(id, running, row(Kind.FINAL));
    }

    @Test
    void aRowThatIsCutAnywhereOrOfAnotherFormatIsNeverTreatedAsAbsent() {
        Claim claim = running(key());
        advance(PAST_LEASE);
        String id = rows.kept.firstKey();
        Row whole = rows.kept.get(id);
        byte[] newer = whole.data().clone();
        newer[0] = Slot.Row.FORMAT + 1;

        Stream.concat(
                        Stream.of(newer),
                        IntStream.range(0, newer.length).mapToObj(cut -> Arrays.copyOf(whole.data(), cut)))
                .forEach(data -> {
                    Row damaged = new Row(whole.version(), data, whole.expiresAt(), true, null);
                    rows.kept.put(id, damaged);
                    assertChangesNothing(claim);
                    assertThat(attempts().claim(attempt(claim.submission(), Claim.Mode.RERUN)))
                            .isEqualTo(UNREADABLE);
                    assertThat(rows.kept.get(id)).isEqualTo(damaged);
                });
    }

    @Test
    void aKeyThatFailsAgainAndAgainKeepsASmallRow() {
        Submission key = key();
        for (int i = 0; i < 300; i++) {
            attempts().giveUp(running(key), Slot.EMPTY);
        }

        assertThat(rows.kept.values()).singleElement().satisfies(row -> assertThat(row.data())
                .hasSizeLessThan(2000));
    }

    @Test
    void givingUpALostReplayLeavesTheDoneRowAlone() {
        Claim claim = running(key());
        attempts().complete(claim, ANSWER);
        Row done = rows.kept.firstEntry().getValue();
        attempts().giveUp(attempt(claim.submission(), Claim.Mode.HOLD), Slot.EMPTY);

        assertThat(rows.kept.values()).containsExactly(done);
    }

    @Test
    void idsShowNoTokenAndAnotherPrefixsRecordsAreNotListed() {
        RecordId own = id(true);
        assertSwaps(own, Slot.EMPTY, row(Kind.LISTED).withLease(0).withPause(1));
        try (BlockingStore other = new BlockingStore(new RowStore(rows, PREFIX + "eu:"))) {
            other.swap(id(false), Slot.EMPTY, row(Kind.LISTED).withLease(0).withPause(0));
        }
        advance(LEASE);

        assertThat(store.open()).containsExactly(own.opaque());
        assertThat(store.due(0, 1)).map(due -> due.id().name()).containsExactly(own.opaque());
        assertThat(rows.kept.keySet()).hasSize(2).noneMatch(id -> id.contains(own.name()));
    }

    @Test
    void healthFailsIfNoneCanBeWritten() {
        assertThat(store.describe()).containsEntry("store", "Awkward");

        rows.delay.set(() -> {
            throw new IllegalStateException("read-only");
        });
        assertThatThrownBy(store::describe).hasMessageContaining("read-only");
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "jdbc", "memory", "nowhere"})
    void anApplicationsOwnBeanWinsOverTheNamedStore(String named) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
                .withPropertyValues("onceguard.store=" + named)
                .withBean(RecordStore.class, () -> rows)
                .run(context -> {
                    IdempotencyGuard guard = context.getBean(IdempotencyGuard.class);
                    Operation ship = Operation.of("ship", "key");

                    assertThat(Stream.of("first", "second"))
                            .map(parcel -> guard.run(ship, String.class, attempt -> parcel)
                                    .value())
                            .containsExactly("first", "first");
                    assertThat(rows.read("idempotent:"
                                            + RecordId.ofKey("ship", "", "key").name())
                                    .row())
                            .isNotNull();
                    assertThatThrownBy(() -> guard.run(ship.withTransactional(true), String.class, attempt -> ""))
                            .hasMessageContaining("needs the JDBC store");
                });
    }

    @Test
    void aStoreThatNothingProvidesStopsStartUpWithTheCure() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
                .withPropertyValues("onceguard.store=mongodb")
                .run(context ->
                        assertThat(context).getFailure().hasStackTraceContaining("add that store's dependency"));
    }
}
