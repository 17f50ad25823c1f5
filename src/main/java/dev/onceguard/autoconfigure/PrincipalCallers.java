package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.http.CallerNames;
import dev.onceguard.http.Origin;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The default caller: the login of the calling thread. */
@RequiredArgsConstructor
final class PrincipalCallers implements CallerResolver {
    private final CallerNames names;

    @Override
    public @Nullable String currentCaller() {
        Origin origin = ThreadOrigin.current();
        return names.of(origin.login(), origin.headers(), origin.session());
    }
}
