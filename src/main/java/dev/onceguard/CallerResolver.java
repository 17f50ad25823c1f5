package dev.onceguard;

import org.jspecify.annotations.Nullable;

/** Says who is calling. A bean of this type replaces the default, which is the authenticated principal's name. */
@FunctionalInterface
public interface CallerResolver {
    /**
     * Returns a name that stays the same across the caller's logins, or null for an anonymous caller. It is called on
     * the caller's own thread, before the work starts.
     */
    @Nullable
    String currentCaller();
}
