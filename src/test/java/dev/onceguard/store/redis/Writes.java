package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.store.Slot;
import java.util.stream.Stream;

/** Calls for tests of the transport. */
final class Writes {
    private Writes() {}

    /** Writes a final row of at least that size, and is answered with Y however often it is sent. */
    static ScriptCall set(String key, int size, int replySize) {
        byte[][] arguments = Stream.of(key, "0", "N", "", "0", "", "", "600000", "true", "Y")
                .map(text -> text.getBytes(UTF_8))
                .toArray(byte[][]::new);
        arguments[5] = Slot.Row.ofFinal(1, 0, new byte[Math.max(0, size - 10)]).bytes(0);
        return new ScriptCall(Script.SWAP, 1, arguments, replySize);
    }
}
