package dev.onceguard.interleavings;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Explores every interleaving of the journal's real transitions, within small bounds. */
class InterleavingsTest {
    private static final Rules TWO_TRIES = new Rules(2, 3, 3, Rules.LATENESS, true);

    @Test
    void noHistoryOfTwoTriesChargesTwiceOrHidesAnEffect() {
        Exploration all = new Exploration(TWO_TRIES);

        assertThat(all.violation).isEmpty();
        assertThat(all.moves())
                .contains(
                        "crashes",
                        "begins, and loses the reply",
                        "a call lands late",
                        "has lost the journal",
                        "looks up");
        assertThat(all.states())
                .anyMatch(world -> world.journal() != null
                        && world.journal().hasSucceeded()
                        && world.journal().tries() == 2);
    }

    @Test
    void withoutTheOwnershipCheckAPausedTryRepeatsAnEffect() {
        assertThat(new Exploration(TWO_TRIES.withChecksOwner(false).withFaults(0)).violation)
                .startsWith("an effect stands twice");
    }

    @Test
    void withoutTheLagALateCallIsRepeated() {
        assertThat(new Exploration(TWO_TRIES.withLag(0)).violation)
                .startsWith("an effect stands twice")
                .contains("looks up");
    }
}
