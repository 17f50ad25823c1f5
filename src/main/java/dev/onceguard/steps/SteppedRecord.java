package dev.onceguard.steps;

import dev.onceguard.Attempt;
import dev.onceguard.run.RunRecord;

/** The record of a try that can run steps. */
interface SteppedRecord extends RunRecord {
    Progress progress();

    @Override
    default Attempt attempt() {
        return progress().keeper.view().attempt();
    }
}
