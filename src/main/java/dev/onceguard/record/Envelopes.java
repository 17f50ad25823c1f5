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

    /** Gives the piece in parts, among which a plain one has these very arrays. */
    byte[][] wrap(String name, byte[]... parts) {
        return keys.seals() ? new byte[][] {keys.seal(new byte[] {SEALED}, name, parts)} : plain(name, parts);
    }

    static byte[][] plain(String name, byte[]... parts) {
        byte[][] piece = new byte[parts.length + 2][];
        CRC32 sum = checksum(name);
        for (int i = 0; i < parts.length; i++) {
            sum.update(parts[i]);
            piece[i + 1] = parts[i];
        }
        piece[0] = new byte[] {PLAIN};
        piece[parts.length + 1] =
                ByteBuffer.allocate(Integer.BYTES).putInt((int) sum.getValue()).array();
        return piece;
    }

    /** Returns null if it is sealed and no key opens it, and throws an IllegalArgumentException if it is damaged. */
    @Nullable
    ByteBuffer open(String name, byte[] piece) {
        if (piece.length > 0 && piece[0] == SEALED) {
            byte[] opened = keys.open(piece, 1, name);
            return opened == null ? null : ByteBuffer.wrap(opened);
        }
        int size = piece.length - 1 - Integer.BYTES;
        Assert.isTrue(size >= 0 && piece[0] == PLAIN, "It is damaged");
        CRC32 sum = checksum(name);
        sum.update(piece, 1, size);
        Assert.isTrue(ByteBuffer.wrap(piece).getInt(1 + size) == (int) sum.getValue(), "It is damaged");
        return ByteBuffer.wrap(piece, 1, size);
    }

    private static CRC32 checksum(String name) {
        CRC32 sum = new CRC32();
        sum.update(name.getBytes(UTF_8));
        return sum;
    }
}
