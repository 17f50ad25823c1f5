package dev.onceguard.method.finishing;

import dev.onceguard.core.Policy;
import dev.onceguard.core.Resumable;
import dev.onceguard.core.WorkMethod;
import dev.onceguard.method.json.JsonValues;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Gives each call of a method with {@code finishWithin} what its journal needs. */
@RequiredArgsConstructor
public final class Resumables {
    private final Map<WorkMethod, StoredArguments> byMethod = new ConcurrentHashMap<>();
    private final JsonValues json;

    /** Returns null for any other method. */
    public @Nullable Resumable of(
            WorkMethod method, Policy policy, @Nullable Object[] arguments, ToIntFunction<@Nullable Object> status) {
        return policy.finishWithin() == null
                ? null
                : byMethod.computeIfAbsent(method, work -> new StoredArguments(work, json))
                        .ofCall(arguments, status);
    }
}
