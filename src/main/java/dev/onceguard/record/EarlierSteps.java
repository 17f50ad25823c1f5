package dev.onceguard.record;

import java.util.function.Consumer;

/** What a release that kept steps in another way may have left of one. It blocks. */
public interface EarlierSteps {
    /**
     * Hands over the entry that stands for the step, if there is one. The action must store it. This throws the refusal if the step
     * must not go on.
     *
     * @param now the time on the clock of the step's operation
     */
    void adopt(Claim step, StepRules rules, long now, Consumer<StepEntry> action);
}
