package dev.onceguard.method.key;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.method.json.Contents;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Turns a computed key, one value or a list, into text. The spelling is a stored format. */
public final class KeyText {
    // A record keeps its key until it is done.
    private static final int LONGEST = 1024;

    private KeyText() {}

    /** Returns null if a part is blank, or is or holds a null. */
    public static @Nullable String of(@Nullable Object key) {
        try {
            return join(key);
        } catch (KeyPart.Missing e) {
            return null;
        }
    }

    /** Parts are joined by commas; a comma or backslash in one is escaped. */
    private static @Nullable String join(@Nullable Object key) {
        if (key instanceof Contents.ChanceOrder) {
            KeyPart.check(key, "", true);
        }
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
        KeyPart.check(part, text, true);
        return text;
    }
}
