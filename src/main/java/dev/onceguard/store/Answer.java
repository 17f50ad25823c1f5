package dev.onceguard.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A stored answer. Its bytes mean nothing to a store. */
@SuppressWarnings("ArrayRecordComponent") // Up to a megabyte on the hot path, so it is not copied.
public record Answer(byte[] bytes) {
    /** The work is done, and there is nothing to replay. */
    public static final Answer NONE = new Answer(new byte[0]);

    /** The result of work that returned null, or nothing. */
    public static final Answer NULL = new Answer("Jnull".getBytes(US_ASCII));

    public boolean isPresent() {
        return bytes.length > 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Answer answer && Arrays.equals(bytes, answer.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return "Answer[" + bytes.length + " bytes]";
    }
}
