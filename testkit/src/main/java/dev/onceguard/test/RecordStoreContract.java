package dev.onceguard.test;

import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The tests that a {@link RecordStore} must pass. Extend this class, and return a store on a real server from {@code
 * store()}. The store's clock must run, and nothing else may change its rows meanwhile.
 *
 * <p>Three promises cannot be seen through the interface, and need tests of the store's own: that a swap survives a
 * crash, that a call whose result is unknown throws, and that listing does not look at the other rows.
 */
@Timeout(value = 2, unit = TimeUnit.MINUTES)
public abstract class RecordStoreContract extends GuardContract {
    private static final int ROUNDS = 30;
    private static final byte[] DATA = {1, 2, 3};

    private final Set<String> used = ConcurrentHashMap.newKeySet();

    /** Creates the tests, as JUnit does for each of them. */
    protected RecordStoreContract() {}

    /**
     * Has the store drop its expired rows now. Override it if you can. By default it waits until {@link RecordStore#read} no longer gives a
     * row that has expired, for up to 75 seconds. That is no wait at all for a store which hides such rows before it drops them.
     */
    protected void purge() {
        String id = id("expired");
        put(id, new Row(version(), DATA, now().plusMillis(100), false, null));
        holdsWithin(Duration.ofSeconds(75), () -> read(id) == null);
    }

    @AfterEach
    void removeTheRows() {
        for (String id : used) {
            Row left = read(id);
            if (left != null) {
                store().swap(id, left, null);
            }
        }
    }

    @Test
    void everyInstanceReadsWhatTheLastSwapLeft() {
        String id = id("a");
        assertThat(read(id)).isNull();
        Row seen = null;
        for (int round = 0; round < ROUNDS; round++) {
            Instant late = now().plus(Duration.ofDays(3650)).plusMillis(round);
            Row next =
                    new Row(version(), new byte[] {(byte) round}, late, round % 2 == 0, round % 3 == 0 ? late : null);

            assertThat(store().swap(id, seen, next)).isTrue();

            seen = otherStore().read(id).row();
            assertThat(seen).isEqualTo(next);
        }
    }

    @Test
    void aSwapThatExpectsSomethingElseChangesNothing() {
        String id = id("a");
        Row stale = put(id, row());
        Row current = row();
        assertThat(store().swap(id, stale, current)).isTrue();

        assertThat(store().swap(id, null, row())).as("an insert over a row").isFalse();
        assertThat(store().swap(id, stale, row())).as("a stale replacement").isFalse();
        assertThat(store().swap(id, stale, null)).as("a stale removal").isFalse();
        assertThat(read(id)).isEqualTo(current);
    }

    @Test
    void theVersionAloneTellsRowsApart() {
        String id = id("a");
        Instant expiry = row().expiresAt();
        String version = "v".repeat(35);
        put(id, new Row(version + "a", DATA, expiry, false, null));

        assertThat(store().swap(id, new Row(version + "A", DATA, expiry, false, null), row()))
                .isFalse();
        assertThat(store().swap(id, new Row(version + "a", new byte[0], expiry.plusSeconds(1), true, expiry), row()))
                .isTrue();
    }

    @Test
    void aRemovedRowIsGoneAndItsIdIsFree() {
        String id = id("a");
        Row removed = put(id, row(true, now().minusSeconds(1)));

        assertThat(store().swap(id, removed, null)).isTrue();

        assertThat(store().swap(id, removed, null)).as("a second removal").isFalse();
        assertThat(store().swap(id, removed, row()))
                .as("a replacement of nothing")
                .isFalse();
        assertThat(read(id)).isNull();
        assertThat(open(10)).isEmpty();
        assertThat(due()).isEmpty();
        put(id, row());
    }

    @Test
    void ofRacingInsertsOneWins() {
        for (int round = 0; round < ROUNDS; round++) {
            race(id("a" + round), null, false);
        }
    }

    @Test
    void ofRacingReplacementsAndRemovalsOneWins() {
        for (int round = 0; round < ROUNDS; round++) {
            String id = id("a" + round);
            race(id, put(id, row()), round % 2 == 0);
        }
    }

    private void race(String id, @Nullable Row seen, boolean someRemove) {
        List<@Nullable Row> rows = new ArrayList<>();
        for (int runner = 0; runner < Race.RUNNERS; runner++) {
            rows.add(someRemove && runner % 3 == 0 ? null : row());
        }
        List<RecordStore> stores = List.of(store(), otherStore());

        List<Boolean> won = Race.run(runner -> stores.get(runner % 2).swap(id, seen, rows.get(runner)));

        assertThat(won).as("which of the racing swaps succeeded").containsOnlyOnce(true);
        assertThat(read(id)).isEqualTo(rows.get(won.indexOf(true)));
    }

    @Test
    void anInterruptedSwapThrowsOrTellsTheTruth() {
        String id = id("a");
        Row next = row();
        RecordStore store = store();
        boolean refused = false;
        Thread.currentThread().interrupt();
        try {
            refused = !store.swap(id, null, next);
        } catch (Exception unsure) {
            // Either result may stand.
        } finally {
            Thread.interrupted();
        }

        assertThat(refused).as("false, though nothing else was there").isFalse();
        assertThat(read(id)).isIn(null, next);
        put(id("b"), row());
    }

    @Test
    void idsAreComparedExactly() {
        List<String> ids = IntStream.rangeClosed('!', '~')
                .mapToObj(last -> id("x".repeat(39) + (char) last))
                .toList();
        List<Row> rows = ids.stream().map(id -> put(id, row(true, null))).toList();

        assertThat(ids.stream().map(this::read)).containsExactlyElementsOf(rows);
        assertThat(read(id("x".repeat(39)))).isNull();
        assertThat(open(7)).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void anyBytesComeBackExactly() {
        byte[] every = new byte[257];
        IntStream.range(0, every.length).forEach(i -> every[i] = (byte) i);
        // A little more than the default of onceguard.limits.response-size.
        byte[] large = new byte[(1 << 20) + (1 << 14)];
        new Random(1).nextBytes(large);

        for (byte[] data : List.of(new byte[0], every, large)) {
            String id = id("a" + data.length);
            Row row = put(id, new Row(version(), data, row().expiresAt(), false, null));
            assertThat(read(id)).isEqualTo(row);
        }
    }

    @Test
    void onlyOpenRowsAreListedWhateverThePageSize() {
        List<String> open = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            String id = id("a" + i);
            Row first = put(id, row(i % 2 == 0, null));
            assertThat(store().swap(id, first, row(i < 6, null))).isTrue();
            if (i < 6) {
                open.add(id);
            }
        }

        for (int count : new int[] {1, 3, 4, 6, 1000}) {
            assertThat(open(count)).as("pages of %d", count).containsExactlyInAnyOrderElementsOf(open);
        }
    }

    @Test
    void aRowThatStaysOpenIsListedWhileOthersGo() {
        List<String> ids = IntStream.range(0, 12).mapToObj(i -> id("a" + i)).toList();
        ids.forEach(id -> put(id, row(true, null)));

        // As an operator does who settles each page before asking for the next.
        Set<String> listed = open(3, id -> {
            Row row = read(id);
            assertThat(row == null || store().swap(id, row, null)).isTrue();
        });

        assertThat(listed).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void theLongestDueComeFirst() {
        Instant now = now();
        put(id("never"), row(true, null));
        put(id("later"), row(true, now.plusSeconds(300)));
        put(id("a"), row(true, now.minusSeconds(20)));
        put(id("b"), row(false, now.minusSeconds(30)));
        Row last = put(id("c"), row(true, now.minusSeconds(10)));

        assertThat(due()).containsExactly(id("b"), id("a"), id("c"));
        assertThat(store().due(2)).isEqualTo(store().due(1000).subList(0, 2));

        assertThat(store().swap(id("c"), last, row(true, now.minusSeconds(40)))).isTrue();
        assertThat(store().swap(id("b"), read(id("b")), row(true, null))).isTrue();
        assertThat(due()).containsExactly(id("c"), id("a"));
    }

    @Test
    void aRowComesDueOnTheStoresClock() {
        Instant dueAt = soon();
        put(id("a"), row(false, dueAt));

        await("the row to come due", () -> !due().isEmpty());

        assertThat(now()).isAfterOrEqualTo(dueAt);
    }

    @Test
    void allInstancesHaveOneClockThatRuns() {
        long began = System.nanoTime();
        Instant first = now();

        await("the store's clock to pass a second", () -> {
            Instant here = now();
            assertThat(otherStore().read(id("a")).now()).isBetween(here, now().plusMillis(1));
            return here.isAfter(first.plusSeconds(1));
        });

        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(Duration.ofMillis(900));
    }

    @Test
    void theClockCountsMilliseconds() {
        for (int round = 0; round < 5; round++) {
            Instant before = now();
            long began = System.nanoTime();
            await("a moment to pass", () -> System.nanoTime() - began > TimeUnit.MILLISECONDS.toNanos(60));

            assertThat(now()).as("the store's time 60 ms later").isAfter(before.plusMillis(30));
        }
    }

    @Test
    void aPurgeTakesNoLiveRow() {
        Row live = put(id("a"), row());
        Row lasting = put(id("b"), new Row(version(), DATA, now().plus(Duration.ofDays(3650)), true, null));

        purge();

        assertThat(read(id("a"))).isEqualTo(live);
        assertThat(read(id("b"))).isEqualTo(lasting);
    }

    @Test
    void aRowNeverExpiresEarly() {
        Instant expiry = soon();
        put(id("a"), new Row(version(), DATA, expiry, false, null));
        Row brief = put(id("renewed"), new Row(version(), DATA, expiry, false, null));
        Row renewed = row();
        assertThat(store().swap(id("renewed"), brief, renewed)).isTrue();

        await("the row to expire", () -> read(id("a")) == null || now().isAfter(expiry));
        assertThat(now()).as("when the row was gone").isAfterOrEqualTo(expiry);

        await("the first expiry to be well past", () -> now().isAfter(expiry.plusMillis(300)));
        assertThat(read(id("renewed"))).isEqualTo(renewed);
    }

    @Test
    void anExpiredRowCanBeReplacedAsItIsRead() {
        String id = id("a");
        Instant expiry = now().plusMillis(200);
        put(id, new Row(version(), DATA, expiry, false, null));
        await("the row to expire", () -> now().isAfter(expiry));
        Row next = row();
        Row seen = read(id);

        // The store may drop it between the read and the swap.
        assertThat(store().swap(id, seen, next) || store().swap(id, null, next))
                .as("a store that leaves an expired row out must also let it be overwritten")
                .isTrue();
        assertThat(read(id)).isEqualTo(next);
    }

    @Test
    void theStoreHasAName() {
        assertThat(store().name()).isNotBlank();
    }

    private String id(String name) {
        used.add(prefix + name);
        return prefix + name;
    }

    private @Nullable Row read(String id) {
        return store().read(id).row();
    }

    private Instant now() {
        return store().read(prefix + "clock").now().truncatedTo(MILLIS);
    }

    /** Late in a second, which shows a store that rounds its times down. */
    private Instant soon() {
        return now().truncatedTo(SECONDS).plusMillis(1900);
    }

    private static String version() {
        return UUID.randomUUID().toString();
    }

    private Row row() {
        return row(false, null);
    }

    private Row row(boolean open, @Nullable Instant dueAt) {
        return new Row(version(), DATA, now().plusSeconds(600), open, dueAt);
    }

    private Row put(String id, Row row) {
        assertThat(store().swap(id, null, row)).as("the insert of %s", id).isTrue();
        return row;
    }

    private List<String> due() {
        return store().due(1000).stream().filter(id -> id.startsWith(prefix)).toList();
    }

    private Set<String> open(int count) {
        return open(count, id -> {});
    }

    private Set<String> open(int count, Consumer<String> onListed) {
        Set<String> listed = new HashSet<>();
        Set<String> cursors = new HashSet<>();
        for (String cursor = ""; cursor != null; ) {
            assertThat(cursors.add(cursor)).as("the cursor %s is new", cursor).isTrue();
            Page page = store().scanOpen(cursor, count);
            assertThat(page.ids()).hasSizeLessThanOrEqualTo(count);
            List<String> own =
                    page.ids().stream().filter(id -> id.startsWith(prefix)).toList();
            own.forEach(onListed);
            listed.addAll(own);
            cursor = page.next();
        }
        return listed;
    }

    private static void await(String what, BooleanSupplier condition) {
        assertThat(holdsWithin(Duration.ofSeconds(20), condition))
                .as("time left for %s", what)
                .isTrue();
    }

    private static boolean holdsWithin(Duration patience, BooleanSupplier condition) {
        long end = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean()) {
            if (end - System.nanoTime() < 0) {
                return false;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
        return true;
    }
}
