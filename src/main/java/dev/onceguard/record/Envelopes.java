package dev.onceguard.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Wraps each piece of a row with a checksum, or seals it if there is a key. A piece opens only under the name that it was wrapped
 * with, so one that has strayed into another row counts as damaged.
 */
@RequiredArgsConstructor
final class Envelopes {
    private static final byte PLAIN = 'p';
    private static final byte SEALED = 'x';

    private final Keyring keys;

    byte[] seal(String name, byte[]... parts) {
        return keys.seals() ? keys.seal(new byte[] {SEALED}, name, parts) : plain(name, parts);
    }

    static byte[] plain(String name, byte[]... parts) {
        int size = 0;
        for (byte[] part : parts) {
            size += part.length;
        }
        ByteBuffer out = ByteBuffer.allocate(1 + size + Integer.BYTES).put(PLAIN);
        for (byte[] part : parts) {
            out.put(part);
        }
        return out.putInt(checksum(name, out.array(), 1, size)).array();
    }

    /** Returns null if it is sealed and no key opens it, and throws an IllegalArgumentException if it is damaged. */
    @Nullable
    ByteBuffer open(String name, byte[] piece) {
        if (piece.length > 0 && piece[0] == SEALED) {
            byte[] opened = keys.open(piece, 1, name);
            return opened == null ? null : ByteBuffer.wrap(opened);
        }
        int size = piece.length - 1 - Integer.BYTES;
        Assert.isTrue(
                size >= 0
                        && piece[0] == PLAIN
                        && ByteBuffer.wrap(piece).getInt(1 + size) == checksum(name, piece, 1, size),
                "It is damaged");
        return ByteBuffer.wrap(piece, 1, size);
    }

    private static int checksum(String name, byte[] bytes, int offset, int length) {
        CRC32 sum = new CRC32();
        sum.update(name.getBytes(UTF_8));
        sum.update(bytes, offset, length);
        return (int) sum.getValue();
    }
}
