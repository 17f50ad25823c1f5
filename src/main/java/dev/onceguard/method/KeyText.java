package dev.onceguard.method;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Turns a computed key, one value or a list, into text. The spelling is a stored format. */
final class KeyText {
    // A record keeps its key until it is done.
    private static final int LONGEST = 1024;

    private KeyText() {}

    /** Returns null if a part is null or blank. Parts are joined by commas; a comma or backslash in one is escaped. */
    static @Nullable String of(@Nullable Object key) {
        List<?> parts = key instanceof List<?> list
                ? list
                : key instanceof Object[] array ? Arrays.asList(array) : Collections.singletonList(key);
        StringJoiner text = new StringJoiner(",");
        for (Object part : parts) {
            String spelt = part == null ? "" : spell(part);
            if (spelt.isBlank()) {
                return null;
            }
            text.add(spelt.replace("\\", "\\\\").replace(",", "\\,"));
        }
        if (text.length() > LONGEST) {
            throw new IdempotencyException(RefusalCode.KEY_INVALID);
        }
        return parts.isEmpty() ? null : text.toString();
    }

    private static String spell(Object part) {
        if (part instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (part instanceof Optional<?> optional) {
            return optional.isPresent() ? spell(optional.get()) : "";
        }
        String text = part instanceof Enum<?> constant ? constant.name() : part.toString();
        Assert.state(
                !text.equals(part.getClass().getName() + "@" + Integer.toHexString(part.hashCode())),
                () -> "A " + part.getClass().getName() + " has no text of its own, so it cannot be a key. Use its id.");
        return text;
    }
}
