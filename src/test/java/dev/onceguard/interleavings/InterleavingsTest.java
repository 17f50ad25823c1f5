package dev.onceguard.interleavings;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Explores every interleaving of the journal's real transitions, within small bounds. */
class InterleavingsTest {
    private static final Rules TWO_TRIES = new Rules(2, 3, 2, Rules.LATENESS, true, 0);
    private static final Rules FINISHING = new Rules(3, 1, 2, Rules.LATENESS, true, 2);

    @Test
    void noHistoryOfTwoTriesChargesTwiceOrHidesAnEffect() {
        Exploration all = new Exploration(TWO_TRIES);

        assertThat(all.violation).isEmpty();
        assertThat(all.moves())
                .contains(
                        "crashes with its call on the way",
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

    @Test
    void noHistoryOfThreeTriesLeavesAnOrderUnpaidOrAnEffectAfterItsUndoing() {
        assertSound(new Exploration(FINISHING));
    }

    @Test
    @Tag("full")
    void norDoesOneWithTwoFaults() {
        Exploration all = new Exploration(FINISHING.withFaults(2));

        assertSound(all);
        assertThat(all.states())
                .anyMatch(world -> world.journal() != null && world.journal().is(Journal.Mark.LAST_TRY));
    }

    private static void assertSound(Exploration all) {

        assertThat(all.violation).isEmpty();
        assertThat(all.moves())
                .contains(
                        "is made in the background",
                        "the client cancels",
                        "is declined",
                        "undoes",
                        "fails to undo",
                        "finds nothing");
        assertThat(all.states())
                .anyMatch(world -> world.journal() != null
                        && world.journal().hasSucceeded()
                        && world.journal().round() == 2);
    }

    @Test
    void withoutTheLagACallLandsAfterItsUndoing() {
        assertThat(new Exploration(FINISHING.withLag(0).withTries(2), "something stands after it was undone").violation)
                .contains("finds nothing");
    }
}
