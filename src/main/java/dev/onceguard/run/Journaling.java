package dev.onceguard.run;

import dev.onceguard.record.Claim;
import dev.onceguard.store.RecordId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a claim needs of journals. No stage fails. */
public interface Journaling {
    /** Gives a key that has no record a journal at once, so that its arguments are stored from the claim on. Nothing if it has one. */
    CompletableFuture<Optional<Decision>> open(Policy policy, Claim claim, Resumable call);

    /** For a claim that has met a journal. */
    CompletableFuture<Decision> takeUp(Policy policy, Claim claim, @Nullable Resumable call);

    /** The record of a try that was granted one of format 1, and may have to undo. */
    RunRecord first(Policy policy, Claim claim, int number);

    /** Returns true if the journal may have changed, so that another claim is worth making. It blocks. */
    boolean askResolvers(RecordId id);
}
