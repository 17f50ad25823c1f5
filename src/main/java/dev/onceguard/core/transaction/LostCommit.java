package dev.onceguard.core.transaction;

import static java.util.Objects.requireNonNull;

import dev.onceguard.core.Causes;
import java.util.concurrent.atomic.AtomicReference;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * A reactive commit whose result is unknown. Spring's callbacks say that one was lost, and with what exception, but not
 * whose it was. So each links to the next, and a run that fails looks at those that were lost in its lifetime.
 */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class LostCommit {
    private static final AtomicReference<LostCommit> LATEST = new AtomicReference<>(new LostCommit(null));

    private final @Nullable Throwable failure;
    private volatile @Nullable LostCommit next;

    /** Whether its exception has reached a run, which shows that it is not the others'. */
    private volatile boolean owned;

    static void report(Throwable failure) {
        LostCommit lost = new LostCommit(failure);
        LATEST.getAndSet(lost).next = lost;
    }

    static LostCommit latest() {
        return requireNonNull(LATEST.get());
    }

    /** Whether a later one may be that of work which failed so. Work that catches the exception leaves no proof either way. */
    boolean laterOneMayBeOf(@Nullable Throwable thrown) {
        boolean may = false;
        for (LostCommit lost = next; lost != null; lost = lost.next) {
            if (thrown != null && Causes.of(thrown).toList().contains(lost.failure)) {
                lost.owned = true;
                may = true;
            }
            may |= !lost.owned;
        }
        return may;
    }
}
