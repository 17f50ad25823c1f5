package dev.onceguard.store;

import java.nio.ByteBuffer;
import java.util.Base64;

/** The first 128 bits of a SHA-256. Digests are stored, so every formula that makes one is a stored format. */
public record Digest(long high, long low) {
    /** Stands for no request in particular, and matches any. */
    public static final Digest NONE = new Digest(0, 0);

    /** Digests a list of texts. */
    public static Digest of(String... parts) {
        Digester digester = new Digester();
        for (String part : parts) {
            digester.text(part);
        }
        return digester.finish();
    }

    /** The digest that binds a token to a caller. */
    public static String ofCaller(String caller) {
        return of("caller", caller).text();
    }

    public static Digest read(ByteBuffer buffer) {
        return new Digest(buffer.getLong(), buffer.getLong());
    }

    public boolean matches(Digest other) {
        return equals(other) || equals(NONE) || other.equals(NONE);
    }

    public byte[] bytes() {
        return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    }

    /** 22 characters of URL-safe Base64. */
    public String text() {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes());
    }
}
