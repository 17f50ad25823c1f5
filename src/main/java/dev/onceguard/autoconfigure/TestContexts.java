package dev.onceguard.autoconfigure;

import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tells a context of Spring's test framework from an application that merely has that framework on its class path. */
final class TestContexts {
    private TestContexts() {}

    /**
     * The framework adds a bean of its own to each context that it makes. Spring Boot's test beans say nothing, since one of them is
     * added to any application that has their jar.
     */
    static boolean made(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames()).anyMatch(name -> name.startsWith("org.springframework.test."))
                || (beans.getParentBeanFactory() instanceof ConfigurableListableBeanFactory parent && made(parent));
    }
}
