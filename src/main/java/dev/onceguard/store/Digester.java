package dev.onceguard.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import lombok.SneakyThrows;

/** Feeds parts to SHA-256 so that no two different lists of parts give it the same bytes. */
public final class Digester {
    private final MessageDigest sha = sha256();

    /** Adds the length and the UTF-16 units: UTF-8 would turn all unpaired surrogates into the same byte. */
    public Digester text(String text) {
        ByteBuffer buffer = ByteBuffer.allocate(4 + 2 * text.length()).putInt(text.length());
        for (int i = 0; i < text.length(); i++) {
            buffer.putChar(text.charAt(i));
        }
        sha.update(buffer.array());
        return this;
    }

    public Digester tag(char tag) {
        sha.update((byte) tag);
        return this;
    }

    public Digester digest(Digest digest) {
        sha.update(digest.bytes());
        return this;
    }

    /** Adds bytes with no length, so they must be the last part. */
    public Digester rest(InputStream bytes) throws IOException {
        bytes.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), sha));
        return this;
    }

    /** Returns the digest, and starts afresh. */
    public Digest finish() {
        return Digest.read(ByteBuffer.wrap(sha.digest()));
    }

    @SneakyThrows(NoSuchAlgorithmException.class)
    private static MessageDigest sha256() {
        return MessageDigest.getInstance("SHA-256");
    }
}
