package dev.onceguard.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class TestStepsTest {
    private final TestSteps steps = new TestSteps(Shop.Declined.class);
    private final Shop shop = new Shop(steps);

    private Object checkout(boolean declined) {
        return steps.tryOnce(() -> {
            shop.run("cart", Shop.Mistake.NONE, declined);
            return "receipt";
        });
    }

    @Test
    void aDeclineIsUndoneAndTheNextTryStartsAfreshAndIsTheLast() {
        assertThatThrownBy(() -> checkout(true)).isInstanceOf(Shop.Declined.class);

        assertThat(checkout(false)).isEqualTo("receipt");

        assertThatThrownBy(() -> checkout(false)).hasMessage(RefusalCode.DUPLICATE.description());
        assertThat(shop.booksOf("cart")).containsExactly("reserve", "release", "reserve", "charge", "order of ann");
    }

    @Test
    void anEmptyLookupCountsOnlyOnceItsLagHasPassed() {
        Step<Integer> step = Step.of("charge", int.class).withLookup(attempt -> Optional.empty(), Duration.ofHours(1));
        TestSteps.Try<Integer, RuntimeException> charge = () -> steps.run(step, attempt -> 10 / (attempt.number() - 1));
        assertThatThrownBy(() -> steps.tryOnce(charge)).isInstanceOf(ArithmeticException.class);
        assertThatThrownBy(() -> steps.tryOnce(charge)).hasMessage(RefusalCode.IN_PROGRESS.description());

        steps.pass(Duration.ofHours(1));

        assertThat(steps.tryOnce(charge)).isEqualTo(10);
    }

    @Test
    void itRefusesWhatTheRealStepsRefuse() {
        Supplier<String> step = () -> steps.run(Step.of("twice", String.class), attempt -> "");

        assertThatThrownBy(step::get).hasMessageContaining("No guarded work");
        assertThatThrownBy(() -> steps.tryOnce(() -> step.get() + step.get()))
                .hasMessageContaining("name of an earlier one");
    }
}
