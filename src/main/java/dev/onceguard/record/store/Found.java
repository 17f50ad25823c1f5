package dev.onceguard.record.store;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import org.jspecify.annotations.Nullable;

/**
 * What the store held under a name.
 *
 * @param heading null unless it is a journal whose heading is whole
 * @param journal null unless it is a journal that this instance can read, with all of its pages
 * @param born the {@code System.nanoTime} at which the journal's clock started. It errs on the late side, so a wait is never cut short
 */
public record Found(
        RecordId id,
        Slot slot,
        JournalFormat.@Nullable Heading heading,
        @Nullable Journal journal,
        long born) {
    /** What a store is presumed to hold, so that a write need not read first. */
    public static Found presumed(RecordId id, Slot slot) {
        return new Found(id, slot, null, null, System.nanoTime());
    }

    /** The time on the journal's clock. */
    public long now() {
        return NANOSECONDS.toMillis(System.nanoTime() - born);
    }

    /** What is no journal has no clock, and goes on with that of the one that it has replaced. */
    Found orClockOf(Found earlier) {
        return slot instanceof Slot.Versioned ? this : new Found(id, slot, heading, journal, earlier.born);
    }

    /** Whether it holds a record that may be a journal, and cannot be read. */
    public boolean isUnreadable() {
        return journal == null && (slot instanceof Slot.Versioned || slot instanceof Slot.Unreadable);
    }
}
