package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Sender;
import dev.onceguard.store.jdbc.Routing;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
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
    private final SingletonSupplier<List<Chooser>> choosers = SingletonSupplier.of(this::choosers);

    /** A router or a resolver. What it answers while there is no tenant is none, such as a default schema or the next of some replicas. */
    private static final class Chooser {
        private static final int SAMPLES = 32;

        private final Set<@Nullable Object> defaults = new HashSet<>();
        private final Object bean;
        private final Method question;

        Chooser(Object bean, String type, String method) {
            this.bean = bean;
            this.question = requireNonNull(ReflectionUtils.findMethod(type(type), method));
            ReflectionUtils.makeAccessible(question);
            for (int i = 0; i < SAMPLES; i++) {
                defaults.add(answer());
            }
        }

        @Nullable
        Object tenant() {
            Object answer = answer();
            return defaults.contains(answer) ? null : answer;
        }

        private @Nullable Object answer() {
            try {
                return ReflectionUtils.invokeMethod(question, bean);
            } catch (RuntimeException noneChosen) {
                return null;
            }
        }
    }

    /** This thread has no tenant, so it learns their defaults. */
    @Override
    public void afterSingletonsInstantiated() {
        choosers.obtain();
    }

    /** Whether the application is known to have several. */
    public boolean exist() {
        return !singletons(RESOLVER).isEmpty()
                || (isPresent(RESOLVER)
                        && beans.getBean(Environment.class)
                                .containsProperty("spring.jpa.properties.hibernate.tenant_identifier_resolver"))
                || sources().anyMatch(Routing::writesToSeveralDatabases);
    }

    /** The part of a sender that says which tenant this thread has. There is none until the application has chosen one. */
    public Sender current() {
        if (choosers.obtain().isEmpty()) {
            return Sender.NONE;
        }
        Object[] chosen = choosers.obtain().stream()
                .map(Chooser::tenant)
                .filter(Objects::nonNull)
                .toArray();
        String digest = chosen.length == 0 ? null : ArgumentDigest.of(chosen);
        return digest == null ? Sender.NONE : Sender.NONE.with(Sender.Part.PLACE, List.of(digest));
    }

    private List<Chooser> choosers() {
        List<Chooser> all = new ArrayList<>();
        sources()
                .<Object>flatMap(source -> Routing.routerIn(source).stream())
                .distinct()
                .forEach(router -> all.add(new Chooser(router, ROUTER, "determineCurrentLookupKey")));
        singletons(RESOLVER)
                .forEach(resolver -> all.add(new Chooser(resolver, RESOLVER, "resolveCurrentTenantIdentifier")));
        return all;
    }

    private Stream<DataSource> sources() {
        return isPresent(ROUTER)
                ? singletons(DataSource.class.getName()).stream().map(DataSource.class::cast)
                : Stream.empty();
    }

    /** A scoped bean's proxy is one. */
    private List<Object> singletons(String type) {
        return isPresent(type)
                ? Stream.of(beans.getBeanNamesForType(type(type), false, true))
                        .map(beans::getBean)
                        .toList()
                : List.of();
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Tenants.class.getClassLoader());
    }

    private static Class<?> type(String name) {
        return ClassUtils.resolveClassName(name, Tenants.class.getClassLoader());
    }
}
