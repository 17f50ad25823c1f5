package dev.onceguard.record;

import static dev.onceguard.record.SealingTest.joined;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.encryption.CardApp;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fuzzes what reads format 3. The seed is fixed. */
class RecordReaderTest {
    private static final Submission REQUEST = Submission.ofKey("pay", "键\uD83D", "ann", Digest.of("cart"))
            .withSender(Sender.NONE.with(Sender.Part.TENANT, List.of("north")));
    private static final String NAME = REQUEST.id().opaque();
    private static final Duration DAY = Duration.ofDays(1);

    private final Random random = new Random(20270102);
    private final Envelopes envelopes = new Envelopes(new Keyring(List.of()));
    private final RecordFormat plain = new RecordFormat(envelopes);

    private OperationRecord anyRecord() {
        UUID owner = new UUID(random.nextLong(), random.nextLong());
        Claim claim = new Claim(REQUEST, null, owner, Claim.Mode.HOLD, true, DAY, DAY, DAY, DAY, 1234);
        OperationRecord record =
                Ownership.claimed(OperationRecord.vacant(REQUEST.id()).build(), claim, 0);
        for (int step = random.nextInt(5); step >= 0; step--) {
            record = record.with(new StepEntry(
                    "step " + step,
                    any(StepEntry.State.values()),
                    Set.of(any(StepEntry.Mark.values())),
                    1 + random.nextInt(9),
                    owner,
                    random.nextLong(),
                    random.nextLong(),
                    Payload.of(anyAnswer())));
        }
        return random.nextBoolean() ? record : Schedule.planned(record, anyAnswer(), 60_000);
    }

    private OperationRecord anyDoneRecord() {
        return OperationRecord.done(REQUEST.id(), REQUEST.request(), REQUEST.sender(), DAY.toMillis())
                .answer(Payload.of(anyAnswer()))
                .build();
    }

    private Answer anyAnswer() {
        byte[] bytes = new byte[random.nextInt(20)];
        random.nextBytes(bytes);
        return new Answer(bytes);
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

    private static Slot.Row row(RecordFormat format, OperationRecord record) {
        return (Slot.Row) format.slot(REQUEST.id(), record, 1, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", CardApp.KEY_A})
    void aRecordComesBackWholeOrIsUnreadable(String key) {
        RecordFormat format = new RecordFormat(new Envelopes(new Keyring(List.of(key))));
        for (int round = 0; round < 300; round++) {
            OperationRecord record = round % 3 == 0 ? anyDoneRecord() : anyRecord();
            Slot.Row whole = row(format, record);
            assertThat(format.record(REQUEST.id(), whole)).isEqualTo(record);
            for (int i = 0; i < 50; i++) {
                byte[] body = damaged(whole.body());
                OperationRecord read = format.record(REQUEST.id(), whole.withBody(body));
                // Of a sealed answer that no key opens, its row still says that the work is done.
                boolean unopened = record.phase() == Phase.DONE
                        && read.equals(OperationRecord.unopened(REQUEST.id(), whole.life()));
                assertThat(unopened || read.phase() == Phase.UNREADABLE).isEqualTo(!Arrays.equals(body, whole.body()));
            }
        }
    }

    /** As if a faulty writer had given its bytes a right checksum. */
    @Test
    void bytesThatPassTheChecksumNeverBreakTheReader() {
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            Slot.Row row = row(plain, anyRecord());
            ByteBuffer body = ByteBuffer.wrap(row.body());
            byte[] heading = Bytes.take(body, body.getInt());
            byte[] whole = Bytes.rest(envelopes.open("record " + NAME, Bytes.rest(body)));
            byte[] bytes = damaged(whole);

            OperationRecord read = read(row, heading, joined(Envelopes.plain("record " + NAME, bytes)));

            assertThat(read.phase() == Phase.UNREADABLE || bytes.length == whole.length)
                    .as("one that is cut short is refused")
                    .isTrue();
            refused += read.phase() == Phase.UNREADABLE ? 1 : 0;
        }
        assertThat(refused).isBetween(10_000, 19_999);
    }

    @Test
    void norDoThoseOfAHeadingOrOfADoneRecord() {
        for (int round = 0; round < 10_000; round++) {
            Slot.Row row = row(plain, anyRecord());
            ByteBuffer body = ByteBuffer.wrap(row.body());
            byte[] heading = rewrapped("heading " + NAME, Bytes.take(body, body.getInt()));
            assertThat(read(row, heading, Bytes.rest(body)).phase()).isIn(Phase.FORWARD, Phase.UNREADABLE);

            Slot.Row done = row(plain, anyDoneRecord());
            assertThat(plain.record(REQUEST.id(), done.withBody(rewrapped("done " + NAME, done.body())))
                            .phase())
                    .isIn(Phase.DONE, Phase.UNREADABLE);
        }
    }

    private byte[] rewrapped(String name, byte[] piece) {
        return joined(Envelopes.plain(name, damaged(Bytes.rest(envelopes.open(name, piece)))));
    }

    private OperationRecord read(Slot.Row row, byte[] heading, byte[] rest) {
        ByteBuffer body = ByteBuffer.allocate(Integer.BYTES + heading.length + rest.length);
        return plain.record(
                REQUEST.id(),
                row.withBody(body.putInt(heading.length).put(heading).put(rest).array()));
    }
}
