package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Redis command, in terms that both drivers can send.
 *
 * @param key the one argument by which a cluster or a proxy routes it, if there is one
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Command(Name name, List<byte[]> arguments, byte @Nullable [] key) {
    enum Name {
        EVAL,
        EVALSHA,
        WAIT,
        SENTINEL
    }

    /** Sends the script's hash if Redis is thought to have it cached, and else its text. */
    static Command of(ScriptCall call, boolean cached) {
        List<byte[]> arguments = new ArrayList<>(2 + call.keysAndArguments().length);
        arguments.add(cached ? bytes(call.script().sha) : call.script().source);
        arguments.add(bytes(call.keyCount()));
        arguments.addAll(Arrays.asList(call.keysAndArguments()));
        return new Command(cached ? Name.EVALSHA : Name.EVAL, arguments, call.keysAndArguments()[0]);
    }

    /** Asks only for a reply, from the server that has this key. */
    static Command probe(byte[] key) {
        return new Command(Name.EVAL, List.of(bytes("return 'Y'"), bytes(1), key), key);
    }

    /** Asks how many replicas hold all that its socket has written, once enough do or the time is up. */
    static Command awaitReplicas(int replicas, long millis) {
        return new Command(Name.WAIT, List.of(bytes(replicas), bytes(millis)), null);
    }

    /** Asks a sentinel for a primary's host and port. */
    static Command findPrimary(String name) {
        return new Command(Name.SENTINEL, List.of(bytes("GET-MASTER-ADDR-BY-NAME"), bytes(name)), null);
    }

    private static byte[] bytes(Object text) {
        return text.toString().getBytes(UTF_8);
    }
}
