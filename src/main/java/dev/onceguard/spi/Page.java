package dev.onceguard.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link RecordStore#scanOpen} found.
 *
 * @param ids those of open rows. They may include rows that have expired, and other applications' rows
 * @param next the cursor of the next page, which may be the last of these ids; null if there is no more
 */
public record Page(List<String> ids, @Nullable String next) {
    /** Copies the ids. */
    public Page {
        ids = List.copyOf(ids);
    }
}
