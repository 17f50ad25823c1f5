package dev.onceguard.record.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.record.Keyring;
import dev.onceguard.store.Bytes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import java.util.zip.CRC32;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Wraps each piece of a journal with its length and a checksum, and seals it if there is a key. A piece opens only under the
 * name that it was wrapped with, so one that has strayed into another record counts as damaged.
 */
@RequiredArgsConstructor
final class Envelopes {
    private static final byte PLAIN = 'p';
    private static final byte SEALED = 'x';

    private final Keyring keys;

    byte[] seal(String name, byte[] content) {
        return keys.seals() ? wrap(name, SEALED, keys.seal(new byte[0], name, content)) : plain(name, content);
    }

    static byte[] plain(String name, byte[] content) {
        return wrap(name, PLAIN, content);
    }

    private static byte[] wrap(String name, byte kind, byte[] content) {
        return ByteBuffer.allocate(9 + content.length)
                .put(kind)
                .putInt(content.length)
                .put(content)
                .putInt(checksum(name, kind, content))
                .array();
    }

    /** Takes the next piece from the buffer, and returns what the reader makes of it. Null if it is damaged, or no key opens it. */
    <T> @Nullable T open(String name, ByteBuffer in, Function<ByteBuffer, T> reader) {
        try {
            byte kind = in.get();
            byte[] content = Bytes.take(in, in.getInt());
            Assert.isTrue(in.getInt() == checksum(name, kind, content), "It is damaged");
            byte[] opened = kind == PLAIN ? content : keys.open(content, 0, name);
            return opened == null ? null : reader.apply(ByteBuffer.wrap(opened));
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            return null;
        }
    }

    private static int checksum(String name, byte kind, byte[] content) {
        CRC32 sum = new CRC32();
        sum.update(name.getBytes(UTF_8));
        sum.update(kind);
        sum.update(content);
        return (int) sum.getValue();
    }
}
