package dev.onceguard.method.key;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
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

    /** Returns null if a part is or holds a null or a blank. Throws an error that names the cure if one is not plain. */
    public static @Nullable String of(String businessType, @Nullable Object key) {
        try {
            return join(key);
        } catch (PlainParts.Missing e) {
            return null;
        } catch (PlainParts.NotPlain e) {
            throw e.in("the operation " + businessType);
        }
    }

    /** Parts are joined by commas; a comma or backslash in one is escaped. */
    static @Nullable String join(@Nullable Object key) {
        List<?> parts = key instanceof List<?> list
                ? list
                : key instanceof Object[] array ? Arrays.asList(array) : Collections.singletonList(key);
        StringJoiner text = new StringJoiner(",");
        for (Object part : parts) {
            String spelt = spell(part);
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

    private static String spell(@Nullable Object part) {
        if (part instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (part instanceof Optional<?> optional) {
            return spell(optional.orElse(null));
        }
        PlainParts.check(part);
        return part instanceof Enum<?> constant
                ? constant.name()
                : requireNonNull(part).toString();
    }
}
