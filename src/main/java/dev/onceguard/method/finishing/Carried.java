package dev.onceguard.method.finishing;

import dev.onceguard.method.CallSenders;
import dev.onceguard.method.json.JsonValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** One thing that a call's thread has, and that a try in the background gets too. It is stored beside the arguments. */
public interface Carried {
    boolean HAS_REGISTRY =
            ClassUtils.isPresent("io.micrometer.context.ContextRegistry", Carried.class.getClassLoader());

    /** It is stored. It begins with #, which no parameter's does. */
    String name();

    /** Returns null if this thread has none. */
    byte @Nullable [] take();

    /**
     * Gives it to this thread, and returns what takes it back. It gets null if none was stored, and throws an
     * IllegalArgumentException if it cannot read what was.
     */
    Runnable give(byte @Nullable [] taken);

    /** What any call has, whether or not it came in a request, in the order in which it is given. */
    static List<Carried> ofACall(CallSenders senders, JsonValues json, @Nullable ClassLoader loader) {
        List<Carried> all = new ArrayList<>(List.of(new CarriedSender(senders), new CarriedLocale()));
        if (ClassUtils.isPresent(
                "org.springframework.security.core.context.SecurityContextHolder", Carried.class.getClassLoader())) {
            all.add(new CarriedLogin());
        }
        if (HAS_REGISTRY) {
            all.add(new CarriedValues(json, loader));
        }

        return all;
    }
}
