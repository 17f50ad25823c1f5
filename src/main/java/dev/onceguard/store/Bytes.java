package dev.onceguard.store;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.UUID;

/** Pieces that the binary formats share. */
public final class Bytes {
    private Bytes() {}

    public static byte[] of(UUID owner) {
        return ByteBuffer.allocate(16)
                .putLong(owner.getMostSignificantBits())
                .putLong(owner.getLeastSignificantBits())
                .array();
    }

    /** The length may come from a damaged record, so it is checked before anything is allocated. */
    public static byte[] take(ByteBuffer record, int length) {
        if (length < 0 || length > record.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        record.get(bytes);
        return bytes;
    }
}
