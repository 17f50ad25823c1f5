package dev.onceguard.core;

import dev.onceguard.store.Claim;
import dev.onceguard.store.RecordId;
import java.util.concurrent.CompletableFuture;

/** What a claim does when it meets a journal. */
public interface Journaling {
    /** The stage never fails. */
    CompletableFuture<Decision> takeUp(Policy policy, Claim claim);

    /** Returns true if the journal may have changed, so that another claim is worth making. It blocks. */
    boolean askResolvers(RecordId id);
}
