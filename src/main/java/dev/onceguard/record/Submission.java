package dev.onceguard.record;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import java.util.HexFormat;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * What was submitted.
 *
 * @param key the key or the token. A step's is its name, a line feed and its operation's key
 * @param caller empty for an anonymous caller, and for a key that is the same for everyone
 * @param request what must match on a repeat
 */
public record Submission(
        RecordId id,
        String type,
        @With String key,
        String caller,
        @With Digest request,
        @With Sender sender) {
    /** The value of a token that any caller may spend. */
    public static final String ANYONE = "HI";

    public Submission(RecordId id, String type, String key, String caller, Digest request) {
        this(id, type, key, caller, request, Sender.NONE);
    }

    public static Submission ofKey(String type, String key, String caller, Digest request) {
        return new Submission(RecordId.ofKey(type, caller, key), type, key, caller, request);
    }

    /** For debouncing, where the request is its own key. */
    public static Submission ofRequest(String type, String caller, Digest request) {
        return ofKey(type, request.text(), caller, request);
    }

    public static Submission ofToken(String type, @Nullable String token, String caller, Digest request) {
        RecordId id = RecordId.ofToken(token);
        if (!id.tokenType().equals(type)) {
            throw new IdempotencyException(RefusalCode.TOKEN_INVALID);
        }
        return new Submission(id, type, id.name(), caller, request);
    }

    /** A step of this operation. It has the same request, which is what binds the key to it. */
    public Submission step(String name) {
        return new Submission(RecordId.ofStep(type, caller, key, name), type, name + "\n" + key, caller, request);
    }

    /** Null unless this is a step. */
    public @Nullable String stepName() {
        return id.isStep() ? key.lines().findFirst().orElse("") : null;
    }

    /** The key or token that the client knows. */
    public String operationKey() {
        return id.isStep() ? key.substring(key.indexOf('\n') + 1) : key;
    }

    /** The caller's digest as a token's record keeps it. A key's record needs none: its name covers the caller. */
    public String spender() {
        return id.isToken() ? Digest.ofCaller(caller) : "";
    }

    /** The formula is a stored format: providers remember these. */
    public String derivedKey() {
        Digest digest =
                id.isStep() ? Digest.of("derived", id.name()) : Digest.of("derived", type, caller, key, request.text());
        return HexFormat.of().formatHex(digest.bytes());
    }

    /** After all is undone, a provider must not take the next round's calls for repeats. */
    public String derivedKey(int round) {
        return round == 1
                ? derivedKey()
                : HexFormat.of()
                        .formatHex(Digest.of("round", derivedKey(), Integer.toString(round))
                                .bytes());
    }

    /** The value of a token that is issued to this caller. */
    public static String tokenValue(String caller) {
        return caller.isEmpty() ? ANYONE : Digest.ofCaller(caller);
    }

    /** Whether a token of this value is this caller's to spend. */
    boolean maySpend(String tokenValue) {
        return tokenValue.equals(ANYONE) || tokenValue.equals(spender());
    }

    @Override
    public String toString() {
        return "Submission[" + type + "]";
    }
}
