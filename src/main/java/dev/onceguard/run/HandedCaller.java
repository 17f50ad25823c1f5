package dev.onceguard.run;

import dev.onceguard.CallerResolver;
import org.jspecify.annotations.Nullable;

/** The caller that the guard has handed to a thread which has no request: that of reactive code, or of a try in the background. */
public final class HandedCaller {
    private static final ThreadLocal<@Nullable String> CURRENT = new ThreadLocal<>();

    private HandedCaller() {}

    /** The name is empty for an anonymous caller, and null takes it back. */
    public static void set(@Nullable String name) {
        CURRENT.set(name);
    }

    /** Asks the other resolver only on a thread that was handed no caller. */
    public static CallerResolver before(CallerResolver other) {
        return () -> {
            String name = CURRENT.get();
            return name == null ? other.currentCaller() : name.isEmpty() ? null : name;
        };
    }
}
