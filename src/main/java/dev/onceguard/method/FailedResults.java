package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Kotlin's {@code runCatching} returns the exception that the work threw. It is known by name, as Kotlin is optional. */
final class FailedResults {
    private FailedResults() {}

    /** Returns null for anything but a failed {@code kotlin.Result}, boxed or not. */
    static @Nullable Throwable exceptionOf(@Nullable Object returned) {
        if (returned == null) {
            return null;
        }
        return switch (returned.getClass().getName()) {
            case "kotlin.Result" -> exceptionOf(field(returned, "value"));
            case "kotlin.Result$Failure" -> (Throwable) field(returned, "exception");
            default -> null;
        };
    }

    private static @Nullable Object field(Object owner, String name) {
        Field field = requireNonNull(ReflectionUtils.findField(owner.getClass(), name));
        ReflectionUtils.makeAccessible(field);
        return ReflectionUtils.getField(field, owner);
    }
}
