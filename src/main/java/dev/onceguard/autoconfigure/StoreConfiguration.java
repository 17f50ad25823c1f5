package dev.onceguard.autoconfigure;

import dev.onceguard.method.FoundBean;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.store.Store;
import dev.onceguard.store.jdbc.JdbcStore;
import dev.onceguard.store.jdbc.OwnPool;
import dev.onceguard.store.redis.RedisStore;
import dev.onceguard.store.rows.RowStore;
import dev.onceguard.web.OpenInView;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** Builds one store: over the application's own {@link RecordStore}, else in memory for a {@code @WebMvcTest}, else the one named. */
@Configuration(proxyBeanMethods = false)
class StoreConfiguration {
    private static final String REDIS_FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";

    /** After Flyway and Liquibase, under the annotation's name on both Boot 3 and 4. */
    @Bean
    @DependsOnDatabaseInitialization
    Store onceguardStore(
            ConfigurableListableBeanFactory beans,
            OnceguardProperties properties,
            MethodRegistry methods,
            Optional<RecordStore> own) {
        if (own.isPresent()) {
            return new RowStore(own.get(), properties.keyPrefix());
        }
        boolean slice = beans.getBeanNamesForType(WebSliceAutoConfiguration.class, false, false).length > 0;
        return switch (slice ? "memory" : properties.store().strip().toLowerCase(Locale.ROOT)) {
            case "memory" -> RowStore.inMemory(properties.memory().maxSize().toBytes());
            case "jdbc" -> {
                if (!ClassUtils.isPresent(
                                "org.springframework.jdbc.datasource.DataSourceUtils", beans.getBeanClassLoader())
                        || !has(beans, "javax.sql.DataSource")) {
                    throw unusable(
                            beans,
                            methods,
                            "there is no DataSource for onceguard.store=jdbc. Add spring-boot-starter-jdbc and a driver");
                }
                yield Jdbc.store(beans.getBean(DataSource.class), OpenInView.isOn(beans), properties);
            }
            case "redis" -> {
                if (!has(beans, REDIS_FACTORY)) {
                    throw unusable(
                            beans,
                            methods,
                            "there is no Redis connection for onceguard.store=redis."
                                    + " Add spring-boot-starter-data-redis, or set onceguard.store to jdbc or memory");
                }
                yield Redis.store(beans, properties);
            }
            default ->
                throw unusable(
                        beans,
                        methods,
                        "there is no store for onceguard.store=" + properties.store()
                                + ". Set it to redis, jdbc or memory, or add that store's dependency, such as onceguard-mongodb");
        };
    }

    private static boolean has(ConfigurableListableBeanFactory beans, String type) {
        ClassLoader loader = beans.getBeanClassLoader();
        return ClassUtils.isPresent(type, loader)
                && beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader)).length > 0;
    }

    private static IllegalStateException unusable(
            ConfigurableListableBeanFactory beans, MethodRegistry methods, String problemAndCure) {
        return FoundBean.allIn(beans).stream()
                .flatMap(bean -> methods.of(bean.type()).stream())
                .findFirst()
                .<IllegalStateException>map(method -> GuardedMethod.misplaced(method.method(), problemAndCure))
                .orElseGet(() -> new IllegalStateException("Onceguard cannot start: " + problemAndCure + "."));
    }

    /** Apart, so that an application without Redis never loads its classes. */
    private static final class Redis {
        static Store store(ConfigurableListableBeanFactory beans, OnceguardProperties properties) {
            return new RedisStore(
                    beans.getBean(RedisConnectionFactory.class),
                    properties.keyPrefix(),
                    properties.storeTimeout(),
                    properties.redis().minReplicas(),
                    properties.redis().acceptLoss() || TestContexts.made(beans));
        }
    }

    private static final class Jdbc {
        // Expired rows count as absent at once, so the purge only frees space.
        private static final Duration PURGE_EVERY = Duration.ofMinutes(1);

        static Store store(DataSource dataSource, boolean requestsHoldConnections, OnceguardProperties properties) {
            boolean create =
                    switch (properties.jdbc().initializeSchema()) {
                        case ALWAYS -> true;
                        case NEVER -> false;
                        // Boot 4 has that class in a module that an application with a DataSource of its own may lack.
                        case EMBEDDED ->
                            ClassUtils.isPresent("org.springframework.boot.jdbc.EmbeddedDatabaseConnection", null)
                                    && EmbeddedDatabaseConnection.isEmbedded(dataSource);
                    };
            return new JdbcStore(
                    dataSource,
                    requestsHoldConnections ? OwnPool.beside(dataSource) : dataSource,
                    properties.keyPrefix(),
                    properties.storeTimeout(),
                    create,
                    PURGE_EVERY);
        }
    }
}
