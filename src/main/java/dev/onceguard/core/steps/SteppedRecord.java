package dev.onceguard.core.steps;

import dev.onceguard.core.RunRecord;

/** The record of a try that can run steps. */
interface SteppedRecord extends RunRecord {
    Progress progress();
}
