package dev.onceguard.spi;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What {@link RecordStore#read} found.
 *
 * @param row null if there is none
 * @param now the store's time. Leases are measured on it, so all instances must get it from the same clock
 */
public record Reading(@Nullable Row row, Instant now) {
    /** Checks that the time is there. */
    public Reading {
        requireNonNull(now, "now");
    }
}
