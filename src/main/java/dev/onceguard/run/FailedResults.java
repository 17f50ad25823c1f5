package dev.onceguard.run;

import dev.onceguard.store.PrivateField;
import org.jspecify.annotations.Nullable;

/** Kotlin's {@code runCatching} returns the exception that the work threw. It is known by name, as Kotlin is optional. */
public final class FailedResults {
    private FailedResults() {}

    /** Returns null for anything but a failed {@code kotlin.Result}, boxed or not. */
    public static @Nullable Throwable exceptionOf(@Nullable Object returned) {
        if (returned != null && PrivateField.KOTLIN_RESULT.isIn(returned)) {
            return exceptionOf(PrivateField.KOTLIN_RESULT.read(returned));
        }
        return returned != null && PrivateField.KOTLIN_FAILURE.isIn(returned)
                ? (Throwable) PrivateField.KOTLIN_FAILURE.read(returned)
                : null;
    }

    public static void checkFields() {
        PrivateField.KOTLIN_RESULT.checkIfPresent();
        PrivateField.KOTLIN_FAILURE.checkIfPresent();
    }
}
