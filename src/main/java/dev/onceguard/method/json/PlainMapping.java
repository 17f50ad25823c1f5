package dev.onceguard.method.json;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** Writes values as JSON, and reads them back. */
interface PlainMapping {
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
}
