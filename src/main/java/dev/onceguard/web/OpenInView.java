package dev.onceguard.web;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Finds JPA's open-in-view by name, since the library does not depend on JPA. */
public final class OpenInView {
    private static final String INTERCEPTOR = "org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor";
    private static final String FILTER = "org.springframework.orm.jpa.support.OpenEntityManagerInViewFilter";

    private OpenInView() {}

    /** Whether a request has an EntityManager, and keeps its connection from its first query on. */
    public static boolean isOn(ConfigurableListableBeanFactory beans) {
        return ClassUtils.isPresent("jakarta.servlet.Servlet", beans.getBeanClassLoader())
                && Stream.of(INTERCEPTOR, FILTER)
                        .anyMatch(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader())
                                && beans.getBeanNamesForType(type(name, beans), true, false).length > 0);
    }

    /** Returns a WebRequestInterceptor that opens and closes one, or null if requests have none. */
    static @Nullable Object interceptor(ConfigurableListableBeanFactory beans) {
        if (!isOn(beans)) {
            return null;
        }
        Object own = beans.getBeanProvider(type(INTERCEPTOR, beans)).getIfUnique();
        return own != null ? own : beans.createBean(type(INTERCEPTOR, beans));
    }

    private static Class<?> type(String name, ConfigurableListableBeanFactory beans) {
        return ClassUtils.resolveClassName(name, beans.getBeanClassLoader());
    }
}
