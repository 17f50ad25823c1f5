package dev.onceguard.service;

import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.stereotype.Component;

/** The defaults that depend on other settings, which {@code application.yml} cannot express. */
@Component
class DerivedDefaults implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        ConfigurableEnvironment environment = beans.getBean(ConfigurableEnvironment.class);
        Map<String, Object> defaults = new HashMap<>();
        String database = environment.getProperty("spring.datasource.url", "");
        if (database.isBlank() || database.startsWith("jdbc:h2:mem:")) {
            // The orders and payments that the records protect end with this process anyway.
            defaults.put("onceguard.redis.accept-loss", true);
        }
        if (ManagementPortType.get(environment) == ManagementPortType.DIFFERENT) {
            // Actuator on a port of its own would listen on every interface.
            defaults.put("management.server.address", "${server.address:127.0.0.1}");
        }
        environment.getPropertySources().addLast(new MapPropertySource("derivedDefaults", defaults));
    }
}
