package dev.onceguard.record;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ToLongFunction;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * How one change goes through the loop in {@link Records}.
 *
 * @param presumed what the store is thought to hold, so that the first swap needs no read; null to read first
 * @param room the most bytes of a stored answer that are wanted
 * @param version gives that of the row to write, from the slot that it replaces
 * @param pages those that this writer has added and may not need, since a write can lose or get no reply
 */
@With
public record Edit(RecordId id, @Nullable Found presumed, int room, ToLongFunction<Slot> version, Set<UUID> pages) {
    /** The room that every change has. */
    public static final int SMALL_ANSWER = 16 * 1024;

    public static Edit of(RecordId id) {
        return new Edit(
                id,
                null,
                SMALL_ANSWER,
                replaced -> ThreadLocalRandom.current().nextLong(),
                ConcurrentHashMap.newKeySet());
    }

    public static Edit of(Found presumed) {
        return of(presumed.id()).withPresumed(presumed);
    }
}
