package dev.onceguard.interleavings;

import dev.onceguard.record.Claim;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Digest;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * Where one try is, and what it knows.
 *
 * @param view the journal as it last wrote it, with its notes
 * @param before the entry that it found at its present step
 */
@With
record Try(
        int id,
        At at,
        int step,
        @Nullable Journal view,
        List<Note> notes,
        @Nullable StepEntry before,
        boolean background) {
    enum At {
        WAITING,
        STEP,
        BEGIN,
        CALL,
        RETURN,
        SUCCEEDED,
        FAILED,
        CONFIRM,
        UNDO,
        GONE
    }

    static final Submission REQUEST = Submission.ofKey("checkout", "key", "", Digest.of("cart"));

    static Try waiting(int id) {
        return new Try(id, At.WAITING, 0, null, List.of(), null, false);
    }

    Try gone() {
        return waiting(id).withAt(At.GONE);
    }

    Claim claim() {
        Duration kept = Duration.ofMillis(100);
        return new Claim(REQUEST, new UUID(1, id), Claim.Mode.RERUN, Duration.ofMillis(1), kept, kept, 0, 0);
    }

    Try noting(Note note) {
        return withView(note.apply(view))
                .withNotes(Stream.concat(notes.stream(), Stream.of(note)).toList());
    }

    Try next() {
        return withAt(At.STEP).withStep(step + 1).withBefore(null);
    }

    /** A call that it has not yet made must land before this time. That is the limit on pauses which the manual states. */
    long limit() {
        return view.leaseEnd() + Rules.LATENESS;
    }
}
