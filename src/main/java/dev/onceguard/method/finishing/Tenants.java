package dev.onceguard.method.finishing;

import dev.onceguard.store.jdbc.Routing;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Finds an application whose background would write to the wrong tenant. */
final class Tenants {
    static final boolean HAS_REGISTRY = isPresent("io.micrometer.context.ContextRegistry");
    private static final String RESOLVER = "org.hibernate.context.spi.CurrentTenantIdentifierResolver";

    private Tenants() {}

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Tenants.class.getClassLoader());
    }

    /** Whether it routes by tenant, and has registered nothing that could carry one. */
    static boolean areLost(ConfigurableListableBeanFactory beans) {
        return !(HAS_REGISTRY && CarriedValues.accessors().findAny().isPresent())
                && (hibernateRoutes(beans) || dataSourceRoutes(beans));
    }

    private static boolean hibernateRoutes(ConfigurableListableBeanFactory beans) {
        return isPresent(RESOLVER)
                && (beans.getBeanNamesForType(ClassUtils.resolveClassName(RESOLVER, Tenants.class.getClassLoader()))
                                        .length
                                > 0
                        || beans.getBean(Environment.class)
                                .containsProperty("spring.jpa.properties.hibernate.tenant_identifier_resolver"));
    }

    private static boolean dataSourceRoutes(ConfigurableListableBeanFactory beans) {
        return isPresent("org.springframework.jdbc.datasource.DataSourceUtils")
                && beans.getBeanProvider(DataSource.class).stream().anyMatch(Routing::writesToSeveralDatabases);
    }
}
