package dev.onceguard.spi;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link RecordStore} keeps under an id. Its times are on the store's own clock, in whole milliseconds.
 *
 * @param version at most 36 characters of ASCII, which differ for each write
 * @param data bytes that mean nothing to the store. They can be a little more than {@code onceguard.limits.response-size}.
 *     The array is not copied, so nobody may change it
 * @param expiresAt from when the store should drop the row. It may do so late, but never early
 * @param open whether {@link RecordStore#scanOpen} lists it
 * @param dueAt from when {@link RecordStore#due} lists it; null for never
 */
@SuppressWarnings("ArrayRecordComponent") // Up to a megabyte on the hot path.
public record Row(
        String version,
        byte[] data,
        Instant expiresAt,
        boolean open,
        @Nullable Instant dueAt) {
    /** Checks that nothing is missing. */
    public Row {
        requireNonNull(version, "version");
        requireNonNull(data, "data");
        requireNonNull(expiresAt, "expiresAt");
    }

    /** Compares the data by its bytes. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Row row
                && version.equals(row.version)
                && Arrays.equals(data, row.data)
                && expiresAt.equals(row.expiresAt)
                && open == row.open
                && Objects.equals(dueAt, row.dueAt);
    }

    @Override
    public int hashCode() {
        return version.hashCode();
    }

    /** Leaves the data out, since it holds keys and answers. */
    @Override
    public String toString() {
        return "Row[version=" + version + ", " + data.length + " bytes, expiresAt=" + expiresAt + ", open=" + open
                + ", dueAt=" + dueAt + "]";
    }
}
