package dev.onceguard.method;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import java.io.IOException;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Stores a method's result as JSON, and reads it back by its declared type. */
@CommonsLog
@RequiredArgsConstructor
public final class JsonValues {
    static final String MISSING =
            "its result or fingerprint is stored as JSON, and there is no Jackson. Add spring-boot-starter-json";

    private static final Answer NULL = new Answer("Jnull".getBytes(US_ASCII));

    private final SingletonSupplier<Optional<JsonMapping>> mapping =
            SingletonSupplier.of(() -> Optional.ofNullable(JsonMapping.find()));
    private final int sizeLimit;

    boolean isAvailable() {
        return mapping.obtain().isPresent();
    }

    private JsonMapping mapping() {
        return mapping.obtain().orElseThrow(() -> new IllegalStateException(MISSING));
    }

    @SneakyThrows(IOException.class)
    Digest digest(@Nullable Object value) {
        return requireNonNull(JsonDigest.of(mapping().write(value)));
    }

    /** Returns no answer for a value that cannot be kept. */
    Answer keep(@Nullable Object value) {
        if (value == null) {
            return NULL;
        }
        try {
            byte[] json = mapping().write(value);
            return json.length > sizeLimit
                    ? Answer.NONE
                    : new Answer(ByteBuffer.allocate(1 + json.length)
                            .put((byte) 'J')
                            .put(json)
                            .array());
        } catch (IOException | RuntimeException | StackOverflowError e) {
            log.warn("A " + value.getClass().getName() + " cannot be written as JSON, so repeats will get duplicate");
            return Answer.NONE;
        }
    }

    /** Throws {@code duplicate} unless the value comes back whole. */
    @Nullable
    Object replay(Answer answer, Type type) {
        Class<?> raw = ResolvableType.forType(type).toClass();
        if (ClassUtils.isVoidType(raw) || (answer.equals(NULL) && !raw.isPrimitive() && raw != Optional.class)) {
            return null;
        }
        byte[] json = Arrays.copyOfRange(answer.bytes(), 1, answer.bytes().length);
        try {
            if (answer.bytes()[0] == 'J') {
                Object value = mapping().read(json, type);
                if (sameInAnyOrder(mapping().write(value), json)) {
                    return value;
                }
            }
        } catch (IOException | RuntimeException e) {
            log.debug("A stored result is no " + type + ": " + e.getClass().getName());
        }
        throw new IdempotencyException(RefusalCode.DUPLICATE);
    }

    /** Catches a field that the class has since lost or gained, while sets and maps stay free to change their order. */
    private static boolean sameInAnyOrder(byte[] one, byte[] other) {
        Arrays.sort(one);
        Arrays.sort(other);
        return Arrays.equals(one, other);
    }
}
