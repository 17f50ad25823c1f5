package dev.onceguard.core;

import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import lombok.Builder;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * How one operation is guarded.
 *
 * @param waitFor null for no wait
 * @param retention null for the property's
 * @param method whose {@code @Transactional} settings a transactional run takes
 */
@Builder
public record Policy(
        String type,
        OnDuplicate onDuplicate,
        OnCrash onCrash,
        List<Class<? extends Throwable>> noRetryFor,
        @Nullable Duration waitFor,
        @Nullable Duration retention,
        boolean transactional,
        boolean debounce,
        @Nullable Method method) {

    public Policy {
        BusinessTypes.checked(type);
        if (waitFor != null) {
            Durations.checked("waitFor", waitFor);
        }
        if (retention != null) {
            Durations.checked("retention", retention);
        }
        Assert.isTrue(
                !transactional || noRetryFor.isEmpty(),
                "a transactional run is never in doubt. Remove noRetryFor or transactional");
    }

    boolean reruns() {
        return transactional || debounce || onCrash == OnCrash.RERUN;
    }
}
