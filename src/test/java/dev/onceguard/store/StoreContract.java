package dev.onceguard.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Slot.Row;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every store must do with its rows. */
public abstract class StoreContract {
    // Long enough that real time plays no part: tests move the store's clock instead.
    protected static final Duration LEASE = Duration.ofMinutes(5);
    protected static final Duration RETENTION = Duration.ofMinutes(60);
    protected static final Duration TOKEN_TTL = Duration.ofMinutes(20);
    protected static final Duration PAST_LEASE = LEASE.plusMinutes(1);
    protected static final Slot.Token TOKEN = new Slot.Token("HI", TOKEN_TTL.toMillis());
    private static final byte[] BODY = {0, 1, -1, '\r', '\n'};
    private static final long MINUTE = 60_000;

    protected abstract BlockingStore store();

    /** Makes everything in the store that much older. */
    protected abstract void advance(Duration time);

    protected static RecordId id(boolean isToken) {
        String unique = UUID.randomUUID().toString().replace("-", "");
        return isToken ? RecordId.ofToken("create_order:" + unique) : RecordId.ofKey("charge", "ann", unique);
    }

    /** Each has an owner and a version of its own. */
    protected static Row row(Kind kind) {
        long version = ThreadLocalRandom.current().nextLong();
        long life = RETENTION.toMillis();
        return kind == Kind.FINAL
                ? Row.ofFinal(version, life, BODY)
                : new Row(
                        Row.FORMAT,
                        kind,
                        UUID.randomUUID(),
                        version,
                        7 * MINUTE,
                        LEASE.toMillis(),
                        Row.NEVER,
                        life,
                        List.of(BODY));
    }

    protected static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** Returns the id of a new row. */
    protected RecordId put(Slot slot) {
        RecordId id = id(slot instanceof Slot.Token);
        assertSwaps(id, Slot.EMPTY, slot);
        return id;
    }

    protected void assertSwaps(RecordId id, Slot seen, Slot next) {
        assertIs(store().swap(id, seen, next), next);
    }

    /** All of it is as expected, but that its times may have run on for as long as a test takes. */
    protected static void assertIs(Slot found, Slot expected) {
        assertThat(found)
                .hasSameClassAs(expected)
                .usingRecursiveComparison()
                .ignoringFields("age", "lease", "life", "parts")
                .isEqualTo(expected);
        assertThat(found.life()).as("life").isBetween(expected.life() - MINUTE / 2, expected.life());
        if (found instanceof Row row && expected instanceof Row wanted) {
            assertThat(row.body()).isEqualTo(wanted.body());
            assertThat(row.age()).as("age").isBetween(wanted.age(), wanted.age() + MINUTE / 2);
            if (row.kind() != Kind.FINAL) {
                assertThat(row.lease()).as("lease").isBetween(wanted.lease() - MINUTE / 2, wanted.lease());
            }
        }
    }

    private static Row after(Duration time, Row row) {
        long millis = time.toMillis();
        return row.withAge(row.age() + millis).withLease(row.lease() - millis).withLife(row.life() - millis);
    }

    @ParameterizedTest
    @EnumSource
    void aRowIsWrittenReadReplacedAndRemoved(Kind kind) {
        for (RecordId id : List.of(id(false), id(true), RecordId.ofPage(UUID.randomUUID()))) {
            assertThat(store().read(id)).isEqualTo(Slot.EMPTY);
            Slot seen = Slot.EMPTY;
            for (Slot next :
                    List.of(row(kind), row(Kind.RUNNING), row(kind).withBody(new byte[0]), Slot.EMPTY, Slot.EMPTY)) {
                assertSwaps(id, seen, next);
                seen = store().read(id);
                assertIs(seen, next);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSwapThatHasSeenSomethingElseGivesWhatIsThereAndChangesNothing(Kind kind) {
        RecordId id = id(true);
        Row held = row(kind);
        for (Slot seen : List.of(held, TOKEN, new Slot.Withheld(1, 1))) {
            assertThat(store().swap(id, seen, row(kind))).isEqualTo(Slot.EMPTY);
        }
        assertSwaps(id, Slot.EMPTY, held);

        for (Slot seen : List.of(Slot.EMPTY, TOKEN, held.withVersion(held.version() + 1), new Slot.Withheld(1, 1))) {
            for (Slot next : List.of(row(Kind.RUNNING), row(Kind.FINAL), TOKEN, Slot.EMPTY)) {
                assertIs(store().swap(id, seen, next), held);
            }
        }
        assertIs(store().read(id), held);
    }

    @ParameterizedTest
    @EnumSource
    void aSwapThatIsSentTwiceMeetsItsOwnWriteAndNeverUndoesALaterOne(Kind kind) {
        Row first = row(Kind.RUNNING);
        Row second = row(kind);
        RecordId id = put(first);
        assertSwaps(id, Slot.EMPTY, first);
        assertSwaps(id, first, second);
        assertSwaps(id, first, second);

        assertIs(store().swap(id, Slot.EMPTY, first), second);
        assertIs(store().read(id), second);
    }

    @Test
    void ofRacingSwapsOneWinsAndAllAreToldWhich() {
        for (int round = 0; round < 15; round++) {
            Slot seen = List.of(Slot.EMPTY, TOKEN, row(Kind.RUNNING)).get(round % 3);
            RecordId id = put(seen);
            List<Row> rivals = Stream.generate(() -> row(Kind.RUNNING)).limit(8).toList();

            List<Slot> told = Together.run(8, i -> store().swap(id, seen, rivals.get(i)));

            Slot held = store().read(id);
            assertThat(rivals).filteredOn(held::isStill).hasSize(1);
            assertThat(told).allMatch(held::isStill);
        }
    }

    @Test
    void aRenewalExtendsTheTimesOfARowThatIsStillWhatItWas() {
        Row running = row(Kind.RUNNING);
        RecordId id = put(running);
        Duration most = RETENTION.minusMinutes(1);
        advance(most);
        assertIs(store().read(id), after(most, running));

        Row renewed = running.withAge(running.age() + most.toMillis());
        assertSwaps(id, running, renewed);
        assertSwaps(id, running, renewed);
        advance(PAST_LEASE);
        assertIs(store().read(id), after(PAST_LEASE, renewed));

        Row ended = running.withKind(Kind.LISTED)
                .withVersion(running.version() + 1)
                .withLease(0)
                .withLife(MINUTE);
        assertSwaps(id, running, ended);
        assertIs(store().swap(id, running, renewed), ended);
        assertIs(store().read(id), ended);
    }

    @Test
    void aTokenIsSpentOnlyAsItWasSeenAndCanBePutBack() {
        RecordId id = put(TOKEN);
        Row spent = row(Kind.RUNNING);
        Slot.Token shorter = new Slot.Token(TOKEN.value(), MINUTE);
        for (Slot seen : List.of(Slot.EMPTY, spent, new Slot.Token("hi", TOKEN.life()), shorter)) {
            assertIs(store().swap(id, seen, row(Kind.RUNNING)), TOKEN);
        }

        assertSwaps(id, TOKEN, spent);
        assertIs(store().swap(id, TOKEN, row(Kind.RUNNING)), spent);
        assertSwaps(id, spent, shorter);
        assertIs(store().read(id), shorter);

        assertSwaps(id, shorter, row(Kind.FINAL).withLife(MINUTE / 2 + 1));
        advance(Duration.ofSeconds(40));
        assertThat(store().read(id)).as("a token that its record has outlived").isEqualTo(Slot.EMPTY);
    }

    @Test
    void whatHasExpiredIsAbsent() {
        List<Slot> slots = Stream.<Slot>concat(
                        Stream.of(TOKEN), Stream.of(Kind.values()).map(StoreContract::row))
                .toList();
        List<RecordId> ids = slots.stream().map(this::put).toList();
        advance(TOKEN_TTL.minusMinutes(1));
        assertThat(ids).extracting(store()::read).doesNotContain(Slot.EMPTY);

        advance(RETENTION);

        assertThat(store().scan(1000)).flatExtracting(Store.Scan::found).allMatch(named -> named.slot()
                .equals(Slot.EMPTY));
        for (int i = 0; i < ids.size(); i++) {
            Row next = row(Kind.RUNNING);
            assertThat(store().read(ids.get(i))).isEqualTo(Slot.EMPTY);
            assertThat(store().swap(ids.get(i), slots.get(i), next)).isEqualTo(Slot.EMPTY);
            assertThat(store().swap(ids.get(i), slots.get(i), slots.get(i))).isEqualTo(Slot.EMPTY);
            assertSwaps(ids.get(i), Slot.EMPTY, next);
            assertIs(store().read(ids.get(i)), next);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMegabyteComesBackWholeUnlessItHasEndedAndHasNoRoom(Kind kind) {
        Row large = row(kind).withBody(noise(1 << 20));
        RecordId id = put(large);
        assertIs(store().read(id), large);

        for (Slot found : List.of(store().read(id, 100), store().swap(id, Slot.EMPTY, row(kind), 100))) {
            assertIs(
                    kind == Kind.FINAL && found instanceof Slot.Withheld held ? store().read(id, held.size()) : found,
                    large);
        }
    }

    @Test
    void aScanFindsTheOpenRowsInStepsAndNothingElse() {
        List<String> open = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            for (Kind kind : Kind.values()) {
                Row row = kind != Kind.FINAL && i % 4 < 2 ? row(kind).withPause(MINUTE) : row(kind);
                RecordId id = id(i % 2 == 0);
                assertSwaps(id, Slot.EMPTY, row);
                if (row.isOpen()) {
                    open.add(id.opaque());
                }
            }
            put(TOKEN);
        }

        List<Store.Scan<Store.Named>> steps = store().scan(4);

        assertThat(steps)
                .hasSizeGreaterThan(1)
                .allMatch(step -> step.partial() == null)
                .flatExtracting(Store.Scan::found)
                .allSatisfy(named -> assertIs(store().read(named.id()), named.slot()))
                .extracting(named -> named.id().opaque())
                .hasSameElementsAs(open);
        // The operator's endpoint takes no other cursor.
        assertThat(steps)
                .map(Store.Scan::next)
                .filteredOn(Objects::nonNull)
                .allMatch(next -> next.matches("[\\w-]{1,1000}"));
        assertThat(store().describe()).containsKey("store");
    }

    private List<String> due(long from, int count) {
        return store().due(from, count).stream().map(due -> due.id().opaque()).toList();
    }

    @ParameterizedTest(name = "of a token {0}")
    @ValueSource(booleans = {true, false})
    void aRowIsDueOnceItsLeaseAndItsPauseHavePassed(boolean isToken) {
        RecordId id = id(isToken);
        Row lapsed = row(Kind.RUNNING).withLease(0).withPause(0);
        assertSwaps(id, Slot.EMPTY, lapsed);
        assertThat(due(0, 10)).containsExactly(id.opaque());
        assertIs(store().read(store().due(0, 10).get(0).id()), lapsed);

        assertSwaps(id, lapsed, lapsed.withLease(LEASE.toMillis()));
        assertThat(due(0, 10)).as("after a renewal").isEmpty();

        Row free = lapsed.withKind(Kind.LISTED).withVersion(2);
        assertSwaps(id, lapsed, free);
        await().until(() -> due(0, 10), List.of(id.opaque())::equals);
        assertThat(store().open()).containsExactly(id.opaque());

        Slot seen = free;
        for (Slot next : List.of(
                free.withVersion(3).withPause(MINUTE), free.withVersion(4).withPause(Row.NEVER), Slot.EMPTY)) {
            assertSwaps(id, seen, next);
            assertThat(due(0, 10)).isEmpty();
            seen = next;
        }
    }

    @Test
    void aRowThatOnlyARenewalHasKeptIsDueToo() {
        Row running = row(Kind.RUNNING).withLease(0).withPause(0).withLife(MINUTE);
        RecordId id = put(running);
        assertSwaps(id, running, running.withLife(RETENTION.toMillis()));
        advance(PAST_LEASE);

        assertThat(due(0, 10)).containsExactly(id.opaque());
    }

    @Test
    void aSwapThatLosesLeavesTheWinnerDue() {
        Row winner = row(Kind.RUNNING).withLease(0).withPause(0);
        RecordId id = put(winner);
        assertIs(store().swap(id, Slot.EMPTY, row(Kind.RUNNING).withLease(0).withPause(0)), winner);

        await().until(() -> due(0, 10), List.of(id.opaque())::equals);
    }

    @Test
    void theLongestDueComeFirstAndAStoreThatTellsTheirTimesCanStartAtOne() throws InterruptedException {
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            ids.add(put(row(Kind.RUNNING).withLease(0).withPause(0)).opaque());
            // The index goes by the server's own clock, which no test moves.
            Thread.sleep(5);
            advance(Duration.ofMillis(5));
        }

        assertThat(due(0, 10)).isEqualTo(ids);
        assertThat(due(0, 2)).isEqualTo(ids.subList(0, 2));
        long third = store().due(0, 10).get(2).at();
        if (third != Store.Due.UNTOLD) {
            assertThat(due(third, 10)).isEqualTo(ids.subList(2, 5));
            assertThat(due(third + 1, 1)).containsExactly(ids.get(3));
        }
    }
}
