package dev.onceguard.record.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.encryption.CardApp;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Envelopes;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Sender;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Settings;
import dev.onceguard.run.Trace;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Slot;
import dev.onceguard.store.TimedStore;
import dev.onceguard.store.rows.MemoryStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fuzzes what reads a journal. The seed is fixed. */
class JournalReaderTest {
    private static final Submission REQUEST = Submission.ofKey("pay", "键\uD83D", "ann", Digest.of("cart"));
    private static final Duration DAY = Duration.ofDays(1);
    private final Random random = new Random(20270102);

    @AutoClose
    private final InProcessStore store = new InProcessStore(new MemoryStore(1 << 26, System::currentTimeMillis));

    @AutoClose
    private final TimedStore timed = new TimedStore(store, DAY);

    private final Settings settings = new Settings(DAY, DAY, DAY, DAY, 1, 1, false, List.of(), Sender.NONE);

    @AutoClose
    private final StoreClient client = new StoreClient(
            timed, settings, new GuardEvents((policy, submission) -> Trace.NONE), new BufferBudget(1 << 20));

    private Journal anyJournal() {
        Claim claim = new Claim(
                REQUEST, new UUID(random.nextLong(), random.nextLong()), Claim.Mode.HOLD, DAY, DAY, DAY, 0, 0);
        Journal journal = Ownership.opened(Transitions.opened(claim), claim, DAY, 0);
        for (int step = random.nextInt(5); step >= 0; step--) {
            byte[] result = new byte[random.nextInt(20)];
            random.nextBytes(result);
            journal = journal.with(new StepEntry(
                    "step " + step,
                    any(StepEntry.State.values()),
                    Set.of(any(StepEntry.Mark.values())),
                    1 + random.nextInt(9),
                    claim.owner(),
                    random.nextLong(),
                    random.nextLong(),
                    Payload.of(new Answer(result))));
        }
        return journal;
    }

    private <T> T any(T[] all) {
        return all[random.nextInt(all.length)];
    }

    private byte[] damaged(byte[] whole) {
        byte[] bytes = whole.clone();
        int at = random.nextInt(bytes.length);
        switch (random.nextInt(5)) {
            case 0 -> bytes = Arrays.copyOf(bytes, at);
            case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 2 ->
                Arrays.fill(bytes, at, Math.min(bytes.length, at + 1 + random.nextInt(40)), (byte) -random.nextInt(2));
            case 3 -> System.arraycopy(whole, at, bytes, 0, whole.length - at);
            default -> random.nextBytes(bytes);
        }
        return bytes;
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", CardApp.KEY_A})
    void aJournalComesBackWholeOrIsUnreadable(String key) {
        JournalStore journals = new JournalStore(client, new Sealing(new Keyring(List.of(key))), settings);
        for (int round = 0; round < 200; round++) {
            Journal journal = anyJournal();
            Slot.Versioned whole = (Slot.Versioned) journals.change(REQUEST.id(), null, found -> journal)
                    .join()
                    .after()
                    .slot();
            assertThat(journals.read(REQUEST.id()).join().journal().entries()).isEqualTo(journal.entries());
            for (int i = 0; i < 50; i++) {
                Answer body = new Answer(damaged(whole.body().bytes()));
                store.swap(REQUEST.id(), whole, whole.withBody(body)).join();
                assertThat(journals.read(REQUEST.id()).join().isUnreadable()).isEqualTo(!body.equals(whole.body()));
            }
        }
    }

    /** As if a faulty writer had given its bytes a right checksum. */
    @Test
    void bytesThatPassTheChecksumNeverBreakTheReader() {
        Envelopes envelopes = new Envelopes(new Keyring(List.of()));
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] whole = JournalFormat.write(anyJournal());
            byte[] bytes = damaged(whole);
            JournalFormat.Head read = envelopes.open(
                    "journal",
                    ByteBuffer.wrap(Envelopes.plain("journal", bytes)),
                    in -> JournalFormat.journal(
                            in, new JournalFormat.Heading(REQUEST, 0), Slot.Versioned.constant(1, Answer.NONE)));
            assertThat(read == null || bytes.length == whole.length)
                    .as("one that is cut short is refused")
                    .isTrue();
            refused += read == null ? 1 : 0;
        }
        assertThat(refused).isBetween(10_000, 19_999);
    }
}
