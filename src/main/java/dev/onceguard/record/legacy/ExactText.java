package dev.onceguard.record.legacy;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The copy that format 1 keeps of a key and a caller which text would change, such as by a NUL or an unpaired surrogate. */
record ExactText(String key, String caller) {
    private static final byte TAG = 'K';
    private static final int HEAD = 5;

    /** Returns null if there is none, or it is damaged. */
    static @Nullable ExactText read(byte[] stored) {
        if (stored.length < HEAD || stored[0] != TAG) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.wrap(stored).position(1);
        int keyLength = bytes.getInt();
        String both = bytes.asCharBuffer().toString();
        return keyLength < 0 || keyLength > both.length()
                ? null
                : new ExactText(both.substring(0, keyLength), both.substring(keyLength));
    }
}
