package dev.onceguard.store;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names a record: a validated token, or the digest of a key or of a step. No text of a user's reaches a store's syntax. */
public record RecordId(String name) {
    /** The form of a business type. It has no colon, so a token cannot reach into another application's prefix. */
    public static final Pattern TYPE = Pattern.compile("[A-Za-z0-9_.-]{1,64}");

    /** The form of what {@link #opaque} gives, for any record that can be listed. */
    public static final Pattern OPAQUE = Pattern.compile("[\\w-]{22}(?:\\.step)?");

    private static final Pattern TOKEN = Pattern.compile(TYPE.pattern() + ":[0-9a-fA-F]{32}");

    public static final String STEP = ".step";
    private static final String PAGE = ".page";

    /** It comes first, so that the stories stand together in an index of names. */
    public static final String STORY = "story.";

    public static RecordId ofStep(String type, String caller, String key, String step) {
        return new RecordId(Digest.of("step", type, caller, key, step).text() + STEP);
    }

    public static RecordId ofPage(UUID page) {
        return new RecordId(new Digest(page.getMostSignificantBits(), page.getLeastSignificantBits()).text() + PAGE);
    }

    public static RecordId ofKey(String type, String caller, String key) {
        return new RecordId(Digest.of("key", type, caller, key).text());
    }

    public static RecordId ofToken(@Nullable String token) {
        if (token == null || token.isBlank()) {
            throw new IdempotencyException(RefusalCode.KEY_MISSING);
        }
        if (!TOKEN.matcher(token).matches()) {
            throw new IdempotencyException(RefusalCode.KEY_INVALID);
        }
        return new RecordId(token);
    }

    /** Whether the text has the form of a token of that type. */
    public static boolean isTokenOf(String type, String text) {
        return TOKEN.matcher(text).matches() && new RecordId(text).tokenType().equals(type);
    }

    public boolean isStep() {
        return name.endsWith(STEP);
    }

    /** The row with this record's stories. */
    public RecordId story() {
        return new RecordId(STORY + Digest.of("story", opaque()).text());
    }

    public boolean isStory() {
        return name.startsWith(STORY) && !isToken();
    }

    public boolean isPage() {
        return name.endsWith(PAGE);
    }

    public boolean isToken() {
        return name.indexOf(':') >= 0;
    }

    /** A name for logs and traces. A key's record is named by a digest already, but a token's is named by the token. */
    public String opaque() {
        return isToken() ? Digest.of("token", name).text() : name;
    }

    public String tokenType() {
        return name.substring(0, name.indexOf(':'));
    }

    @Override
    public String toString() {
        return "RecordId[hidden]";
    }
}
