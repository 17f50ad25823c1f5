package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Sender;
import dev.onceguard.store.jdbc.Routing;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import javax.sql.DataSource;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Asks an application that chooses its database by tenant which one it has chosen. Their logins and ids may be the same. */
@RequiredArgsConstructor
public final class Tenants implements SmartInitializingSingleton {
    public static final String ROUTER = "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource";
    public static final String RESOLVER = "org.hibernate.context.spi.CurrentTenantIdentifierResolver";

    private final ConfigurableListableBeanFactory beans;
    private final SingletonSupplier<List<Supplier<@Nullable Object>>> choosers = SingletonSupplier.of(this::choosers);

    /** A router's databases are asked now, so that no request waits for one that is down. */
    @Override
    public void afterSingletonsInstantiated() {
        choosers.obtain();
    }

    public boolean exist() {
        return !choosers.obtain().isEmpty()
                || beans.getBean(Environment.class)
                        .containsProperty("spring.jpa.properties.hibernate.tenant_identifier_resolver");
    }

    /** The part of a sender that says which tenant this thread has. There is none until the application has chosen one. */
    public Sender current() {
        if (choosers.obtain().isEmpty()) {
            return Sender.NONE;
        }
        Object[] chosen = choosers.obtain().stream()
                .map(Supplier::get)
                .filter(Objects::nonNull)
                .toArray();
        String digest = chosen.length == 0 ? null : ArgumentDigest.of(chosen);
        return digest == null ? Sender.NONE : Sender.NONE.with(Sender.Part.PLACE, List.of(digest));
    }

    private List<Supplier<@Nullable Object>> choosers() {
        List<Supplier<@Nullable Object>> all = new ArrayList<>();
        if (ClassUtils.isPresent(ROUTER, Tenants.class.getClassLoader())) {
            beans.getBeanProvider(DataSource.class).stream()
                    .<Object>flatMap(source -> Routing.betweenTenants(source).stream())
                    .distinct()
                    .forEach(router -> all.add(asking(router, type(ROUTER), "determineCurrentLookupKey")));
        }
        if (ClassUtils.isPresent(RESOLVER, Tenants.class.getClassLoader())) {
            beans.getBeanProvider(type(RESOLVER))
                    .forEach(resolver -> all.add(asking(resolver, type(RESOLVER), "resolveCurrentTenantIdentifier")));
        }
        return all;
    }

    private static Class<?> type(String name) {
        return ClassUtils.resolveClassName(name, Tenants.class.getClassLoader());
    }

    private static Supplier<@Nullable Object> asking(Object chooser, Class<?> type, String name) {
        Method question = requireNonNull(ReflectionUtils.findMethod(type, name));
        ReflectionUtils.makeAccessible(question);
        return () -> {
            try {
                return ReflectionUtils.invokeMethod(question, chooser);
            } catch (RuntimeException noneChosen) {
                return null;
            }
        };
    }
}
