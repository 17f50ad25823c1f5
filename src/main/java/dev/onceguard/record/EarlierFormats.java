package dev.onceguard.record;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads whatever is not of today's format. */
public interface EarlierFormats {
    /** What it does not know is unreadable. Pages of entries are yet to be read. */
    Found record(RecordId id, Slot slot);

    /** Returns null if the slot holds no such page. */
    byte @Nullable [] page(UUID page, Slot slot);
}
