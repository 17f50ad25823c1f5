package dev.onceguard.budget;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.testing.Together;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BufferTest {
    private static final int TOTAL = 1 << 20;

    private final BufferBudget budget = new BufferBudget(TOTAL);

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4})
    void whatIsAppendedComesBackAndTheBudgetIsNeverPassed(long seed) throws IOException {
        Random random = new Random(seed);
        List<Buffer> buffers = Stream.generate(() -> new Buffer(budget.open(), 700_000))
                .limit(3)
                .toList();
        List<ByteArrayOutputStream> expected =
                Stream.generate(ByteArrayOutputStream::new).limit(3).toList();
        int refused = 0;
        for (int step = 0; step < 300; step++) {
            int which = random.nextInt(3);
            byte[] bytes = new byte[random.nextInt(1 << random.nextInt(18))];
            random.nextBytes(bytes);
            if (buffers.get(which).append(bytes)) {
                expected.get(which).write(bytes);
            } else {
                refused++;
                assertThat(buffers.get(which).input().readAllBytes())
                        .isEqualTo(expected.get(which).toByteArray());
                buffers.get(which).clear();
                expected.get(which).reset();
            }
            assertThat(budget.used())
                    .isBetween(
                            buffers.stream()
                                    .mapToLong(buffer -> buffer.size() - BufferBudget.SMALL)
                                    .sum(),
                            (long) TOTAL);
        }
        assertThat(refused).isPositive();
        buffers.forEach(Buffer::clear);
        assertThat(budget.used()).isZero();
    }

    @Test
    void aCloseThatRacesATakeLeavesNothingTaken() {
        BufferBudget budget = new BufferBudget(1L << 40);
        List<BufferBudget.Account> accounts =
                Stream.generate(budget::open).limit(500).toList();
        AtomicInteger taking = new AtomicInteger();
        CompletableFuture<Void> taker = Together.inBackground(() -> accounts.forEach(account -> {
            while (account.tryTake(1)) {
                taking.incrementAndGet();
            }
        }));
        accounts.forEach(account -> {
            for (int before = taking.get(); taking.get() == before; ) {
                Thread.onSpinWait();
            }
            account.close();
        });
        taker.join();

        try {
            assertThat(budget.used()).isZero();
        } finally {
            // An account that is lost gives its bytes back too.
            Reference.reachabilityFence(accounts);
        }
    }

    @Test
    void aRequestWaitsForRoomAndThenGetsARetryableRefusal() {
        BufferBudget.Account large = budget.open();
        large.take(TOTAL * 3 / 4);
        assertThat(List.of(large.tryTake(1), budget.open().tryTake(1000))).containsExactly(false, true);
        assertThatThrownBy(() -> budget.open().take(TOTAL / 4))
                .isInstanceOfSatisfying(IdempotencyException.class, refusal -> assertThat(refusal.retryable())
                        .isTrue());

        CompletableFuture<Void> waiter =
                Together.inBackground(() -> budget.open().take(TOTAL / 4));
        large.close();
        waiter.join();
        assertThat(budget.used()).isEqualTo(1000 + TOTAL / 4);
    }
}
