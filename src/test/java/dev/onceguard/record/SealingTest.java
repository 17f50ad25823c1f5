package dev.onceguard.record;

import static dev.onceguard.encryption.CardApp.KEY_A;
import static dev.onceguard.encryption.CardApp.KEY_B;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SealingTest {
    private static final RecordId ID = RecordId.ofKey("pay", "", "key");
    private static final long LIFE = 60_000;

    /** Any request for it gets duplicate. */
    private static final OperationRecord UNOPENED = OperationRecord.unopened(ID, LIFE);

    private final Envelopes envelopes = new Envelopes(new Keyring(List.of(KEY_A, KEY_B)));
    private final RecordFormat format = new RecordFormat(envelopes);

    static byte[] joined(byte[][] piece) {
        return Slot.Row.ofFinal(1, 1, piece).body();
    }

    private static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    @Test
    void piecesOfAnySizeComeBackAndGrowBy29Bytes() {
        Envelopes older = new Envelopes(new Keyring(List.of(KEY_B)));
        IntStream.concat(IntStream.range(0, 100), IntStream.of(65_537, 1 << 20))
                .parallel()
                .forEach(size -> {
                    byte[] stored = (size % 2 == 0 ? envelopes : older).wrap("name", noise(size))[0];
                    assertThat(stored).hasSize(size + 29);
                    assertThat(Bytes.rest(envelopes.open("name", stored))).isEqualTo(noise(size));
                });
    }

    @Test
    void noTwoSealsAreTheSame() {
        assertThat(envelopes.wrap("name", new byte[0])[0])
                .isNotEqualTo(envelopes.wrap("name", new byte[0])[0]);
    }

    @Test
    void aPieceOpensOnlyUnderItsNameAndWithItsKey() {
        byte[] sealed = envelopes.wrap("name", noise(40))[0];

        assertThat(envelopes.open("another", sealed)).isNull();
        assertThat(new Envelopes(new Keyring(List.of(KEY_B))).open("name", sealed))
                .isNull();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> envelopes.open("another", joined(Envelopes.plain("name", noise(40)))));
    }

    @Test
    void aChangeOfAnySealedBitAndALostEndGiveDuplicate() {
        OperationRecord done = OperationRecord.done(ID, Digest.of("request"), Sender.NONE, LIFE)
                .answer(Payload.of(new Answer(noise(40))))
                .build();
        Slot.Row row = (Slot.Row) format.slot(ID, done, 1, 0);
        byte[] whole = row.body();
        assertThat(format.record(ID, row)).isEqualTo(done);
        for (int bit = 0; bit < 8 * whole.length; bit++) {
            byte[] changed = whole.clone();
            changed[bit / 8] ^= (byte) (1 << (bit % 8));
            assertThat(format.record(ID, row.withBody(changed)))
                    .as("bit %d", bit)
                    .isEqualTo(UNOPENED);
        }
        for (int length = 1; length < whole.length; length++) {
            assertThat(format.record(ID, row.withBody(Arrays.copyOf(whole, length))))
                    .isEqualTo(UNOPENED);
        }
    }

    @Test
    void noneIsNoKeyInAnyPlaceButTheFirst() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Keyring(List.of(KEY_A, "none")))
                .withMessageContaining("keys[1]");
    }
}
