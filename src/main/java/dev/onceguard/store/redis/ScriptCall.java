package dev.onceguard.store.redis;

import java.util.List;
import java.util.stream.Stream;

/**
 * A script with its keys and arguments.
 *
 * @param replySize about how many bytes it may answer with; 0 for a few
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared; the drivers take it as it is.
record ScriptCall(Script script, int keyCount, byte[][] keysAndArguments, int replySize) {
    /** A call whose keys and arguments are all text. */
    static ScriptCall of(Script script, List<String> keys, Object... arguments) {
        return new ScriptCall(
                script,
                keys.size(),
                Stream.concat(keys.stream(), Stream.of(arguments))
                        .map(Driver.Command::bytes)
                        .toArray(byte[][]::new),
                0);
    }

    /** About how many bytes it moves, there and back. A tiny call counts as 1 KB, so a limit on bytes also limits calls. */
    long size() {
        long bytes = replySize;
        for (byte[] argument : keysAndArguments) {
            bytes += argument.length;
        }
        return Math.max(1024, bytes);
    }

    boolean isLarge() {
        return size() > 32 * 1024;
    }
}
