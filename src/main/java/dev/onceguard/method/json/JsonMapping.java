package dev.onceguard.method.json;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.Digest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The application's Jackson, 3 or 2. The mapper is our own, since a change to the application's naming rules must not
 * change a fingerprint, or what was stored.
 */
interface JsonMapping extends PlainMapping {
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
