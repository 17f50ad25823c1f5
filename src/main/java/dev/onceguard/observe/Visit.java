package dev.onceguard.observe;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A request for the operator's page.
 *
 * @param csrf Spring Security's token for it, if there is one. Its type differs between the web stacks
 */
record Visit(
        String accept,
        String path,
        Function<String, @Nullable String> query,
        @Nullable Object csrf) {}
