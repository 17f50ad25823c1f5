package dev.onceguard.run;

import static dev.onceguard.encryption.CardApp.KEY_A;
import static dev.onceguard.encryption.CardApp.KEY_B;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.onceguard.RefusalCode;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SealingTest {
    private static final ClaimResult DUPLICATE = new ClaimResult.Refused(RefusalCode.DUPLICATE);

    private final Sealing sealing = new Sealing(new Keyring(List.of(KEY_A, KEY_B)));
    private final Submission submission = Submission.ofKey("pay", "key", "", Digest.of("request"));

    private static Answer answer(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return new Answer(bytes);
    }

    private ClaimResult open(byte[] stored) {
        return sealing.open(submission, new ClaimResult.Done(new Answer(stored)));
    }

    @Test
    void answersOfAnySizeComeBackAndGrowBy45Bytes() {
        Sealing older = new Sealing(new Keyring(List.of(KEY_B)));
        IntStream.concat(IntStream.range(0, 100), IntStream.of(65_537, 1 << 20))
                .parallel()
                .forEach(size -> {
                    byte[] stored = (size % 2 == 0 ? sealing : older)
                            .seal(submission, answer(size))
                            .bytes();
                    assertThat(stored).hasSize(size + 45);
                    assertThat(open(stored)).isEqualTo(new ClaimResult.Done(answer(size)));
                });
    }

    @Test
    void noTwoSealsAreTheSame() {
        assertThat(sealing.seal(submission, Answer.NONE)).isNotEqualTo(sealing.seal(submission, Answer.NONE));
        assertThat(sealing.conceal(submission, null).key())
                .isNotEqualTo(sealing.conceal(submission, null).key());
    }

    @Test
    void aChangeOfAnyBitAndALostEndGiveDuplicate() {
        byte[] whole = sealing.seal(submission, answer(40)).bytes();
        for (int bit = 0; bit < 8 * whole.length; bit++) {
            byte[] changed = whole.clone();
            changed[bit / 8] ^= (byte) (1 << (bit % 8));
            assertThat(open(changed)).as("bit %d", bit).isEqualTo(DUPLICATE);
        }
        for (int length = 1; length < whole.length; length++) {
            assertThat(open(Arrays.copyOf(whole, length))).isEqualTo(DUPLICATE);
        }
    }

    @Test
    void noneIsNoKeyInAnyPlaceButTheFirst() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Keyring(List.of(KEY_A, "none")))
                .withMessageContaining("keys[1]");
    }
}
