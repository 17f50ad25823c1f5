package dev.onceguard.method.key;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.StandardReflectionParameterNameDiscoverer;

/**
 * Names that line up with a method's arguments. Spring's names for a Kotlin function leave out its context parameters, so a
 * key would read the wrong argument. Those that were compiled in leave out nothing.
 */
public final class ParameterNames extends DefaultParameterNameDiscoverer {
    @Override
    public @Nullable String @Nullable [] getParameterNames(Method method) {
        @Nullable String[] names = super.getParameterNames(method);
        int declared = method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
        return names == null || names.length == declared
                ? names
                : new StandardReflectionParameterNameDiscoverer().getParameterNames(method);
    }
}
