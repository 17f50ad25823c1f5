package dev.onceguard.method.finishing;

import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Misuse;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkMethod;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Gives each call of a method with {@code finishWithin} what its record needs. */
@RequiredArgsConstructor
public final class Resumables {
    private final Map<WorkMethod, StoredArguments> byMethod = new ConcurrentHashMap<>();
    private final JsonValues json;
    private final List<Carried> carried;

    /** Returns null for any other method. */
    public @Nullable Resumable of(
            WorkMethod method, Policy policy, @Nullable Object[] arguments, ToIntFunction<@Nullable Object> status) {
        if (policy.finishWithin() == null) {
            return null;
        }

        // The outer key would be freed, and could be cancelled, while this work went on.
        Misuse.unless(
                !Evidence.current().isOperations,
                () -> "finishWithin on " + policy.type()
                        + " cannot take effect inside other guarded work, which would not know that it goes on. Put finishWithin on the outer method, take the outer guard off, or make this call in a RERUN step with the step's derived key.");
        return arguments(method).ofCall(arguments, status);
    }

    StoredArguments arguments(WorkMethod method) {
        return byMethod.computeIfAbsent(method, work -> new StoredArguments(work, json, carried));
    }
}
