package dev.onceguard.method.json;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.Digest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The application's Jackson, 3 or 2. The mapper is our own: the application's may be set to read class names from the
 * JSON, and a change to its naming rules must not change what was stored.
 */
interface JsonMapping {
    /** What a number such as 1.5 is read as where no type is declared for it, as in a map or a JsonNode. */
    enum Fractions {
        BIG_DECIMAL,
        DOUBLE
    }

    void write(@Nullable Object value, OutputStream out) throws IOException;

    default byte[] write(@Nullable Object value) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        write(value, bytes);
        return bytes.toByteArray();
    }

    /** A plain Set or Map is read as a linked one, which keeps the order that was written. */
    @Nullable
    Object read(byte[] json, int offset, Type type, Fractions fractions) throws IOException;

    /** As {@link #read}, but a primitive that the JSON lacks is zero. */
    default @Nullable Object readWithDefaults(byte[] json, int offset, Type type, Fractions fractions)
            throws IOException {
        return read(json, offset, type, fractions);
    }

    /** Writes as {@link #write} does, but for {@link SetOrder} and {@link Fields#hidesState}. */
    byte[] writeForDigest(@Nullable Object value) throws IOException;

    default Digest digest(@Nullable Object value) throws IOException {
        return requireNonNull(JsonDigest.of(writeForDigest(value)));
    }

    static @Nullable JsonMapping find() {
        ClassLoader loader = JsonMapping.class.getClassLoader();
        if (ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)) {
            return new Jackson3Mapping();
        }
        return ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader)
                ? new OldJacksonMapping()
                : null;
    }
}
