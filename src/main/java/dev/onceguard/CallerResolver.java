package dev.onceguard;

import org.jspecify.annotations.Nullable;

/**
 * Says who is calling. A bean of this type replaces the default, which is the authenticated principal's name. It must tell tenants
 * apart too, since a repeat's issuer, tenant and credentials are then not compared with its record's.
 */
@FunctionalInterface
public interface CallerResolver {
    /**
     * Returns a name that stays the same across the caller's logins, or null for an anonymous caller. It is called on
     * the caller's own thread, before the work starts.
     */
    @Nullable
    String currentCaller();
}
