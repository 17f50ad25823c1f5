package dev.onceguard.method.finishing;

import dev.onceguard.method.CallSenders;
import dev.onceguard.method.json.JsonValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** One thing that a call's thread has, and that a try in the background gets too. It is stored beside the arguments. */
public interface Carried {
    /** It is stored. It begins with #, which no parameter's does. */
    String name();

    /** Returns null if this thread has none. */
    byte @Nullable [] take();

    /**
     * Gives it to this thread, and returns what takes it back. It gets null if none was stored, and throws an
     * IllegalArgumentException if it cannot read what was.
     */
    Runnable give(byte @Nullable [] taken);

    /** In the order in which they are given. An EntityManager opens with the request, and may need the tenant by then. */
    static List<Carried> allOf(CallSenders senders, JsonValues json, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = Carried.class.getClassLoader();
        List<Carried> all = new ArrayList<>(List.of(new CarriedSender(senders), new CarriedLocale()));
        if (ClassUtils.isPresent("org.springframework.security.core.context.SecurityContextHolder", loader)) {
            all.add(new CarriedLogin());
        }
        if (Tenants.HAS_REGISTRY) {
            all.add(new CarriedValues(json, beans.getBeanClassLoader()));
        }
        if (ClassUtils.isPresent("jakarta.servlet.Servlet", loader)
                && ClassUtils.isPresent("org.springframework.web.context.request.ServletRequestAttributes", loader)) {
            all.add(new CarriedRequest(beans));
        }
        return all;
    }
}
