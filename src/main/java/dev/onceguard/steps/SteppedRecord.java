package dev.onceguard.steps;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.RunRecord;

/** The record of a try that can run steps. */
interface SteppedRecord extends RunRecord {
    Progress progress();

    /** The code after the last effect may have effects of its own, so work that runs only to find its undos stops here. */
    default void stepReturned(Evidence ofWork) {
        if (progress().hasFoundItsUndos()) {
            throw progress().stop(new IdempotencyException(RefusalCode.IN_PROGRESS));
        }
    }

    @Override
    default Attempt attempt() {
        return progress().keeper.view().attempt();
    }
}
