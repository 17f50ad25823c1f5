package dev.onceguard.store;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.BIG_ENDIAN;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.invoke.VarHandle;
import java.security.DigestException;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import lombok.SneakyThrows;

/** Feeds parts to SHA-256 so that no two different lists of parts give it the same bytes. */
public final class Digester {
    private static final MessageDigest SHA_256 = sha256();
    private static final VarHandle CHARS = byteArrayViewVarHandle(char[].class, BIG_ENDIAN);
    private static final VarHandle INTS = byteArrayViewVarHandle(int[].class, BIG_ENDIAN);
    private static final VarHandle LONGS = byteArrayViewVarHandle(long[].class, BIG_ENDIAN);

    private final MessageDigest sha = copy(SHA_256);

    // Parts are mostly a few bytes, and each update has a cost of its own.
    private final byte[] buffer = new byte[256];
    private int filled;

    /** Adds the length and the UTF-16 units: UTF-8 would turn all unpaired surrogates into the same byte. */
    public Digester text(String text) {
        return length(text.length()).chars(text.toCharArray(), 0, text.length());
    }

    /** With {@link #chars}, it adds a text that is no String. */
    public Digester length(int length) {
        INTS.set(buffer, take(Integer.BYTES), length);
        return this;
    }

    public Digester chars(char[] chars, int offset, int count) {
        for (int done = 0; done < count; ) {
            int part = Math.min(count - done, buffer.length / Character.BYTES);
            int at = take(part * Character.BYTES);
            for (int i = 0; i < part; i++) {
                CHARS.set(buffer, at + i * Character.BYTES, chars[offset + done + i]);
            }
            done += part;
        }
        return this;
    }

    public Digester tag(char tag) {
        buffer[take(1)] = (byte) tag;
        return this;
    }

    public Digester digest(Digest digest) {
        LONGS.set(buffer, take(Long.BYTES), digest.high());
        LONGS.set(buffer, take(Long.BYTES), digest.low());
        return this;
    }

    /** Adds bytes with no length, so they must be the last part. */
    public Digester rest(InputStream bytes) throws IOException {
        drain();
        bytes.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), sha));
        return this;
    }

    /** Returns the digest, and starts afresh. */
    public Digest finish() {
        digestIntoBuffer();
        return new Digest((long) LONGS.get(buffer, 0), (long) LONGS.get(buffer, Long.BYTES));
    }

    /** A large JSON body has a million digests, which must not each allocate an array. */
    @SneakyThrows(DigestException.class)
    private void digestIntoBuffer() {
        drain();
        sha.digest(buffer, 0, buffer.length);
    }

    /** Returns where in the buffer so many bytes go. */
    private int take(int bytes) {
        if (filled + bytes > buffer.length) {
            drain();
        }
        filled += bytes;
        return filled - bytes;
    }

    private void drain() {
        sha.update(buffer, 0, filled);
        filled = 0;
    }

    @SneakyThrows(NoSuchAlgorithmException.class)
    private static MessageDigest sha256() {
        return MessageDigest.getInstance("SHA-256");
    }

    @SneakyThrows(CloneNotSupportedException.class)
    private static MessageDigest copy(MessageDigest fresh) {
        return (MessageDigest) fresh.clone();
    }
}
