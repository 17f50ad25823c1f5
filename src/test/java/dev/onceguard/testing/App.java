package dev.onceguard.testing;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** A Spring Boot application in the test's own JVM, on a real port. */
public record App(ConfigurableApplicationContext context) implements Server {
    /** Properties are "name=value", and a later one replaces an earlier one. */
    public static App start(Class<?> source, String... properties) {
        return start(new SpringApplication(source), source, properties);
    }

    /** For an application of that source which a test has set up further. */
    public static App start(SpringApplication application, Class<?> source, String... properties) {
        application.setRegisterShutdownHook(false);
        // Netty would idle for two seconds at each close.
        application.addInitializers(context -> context.getEnvironment()
                .getPropertySources()
                .addLast(new MapPropertySource("test", Map.of("spring.reactor.netty.shutdown-quiet-period", "0"))));
        return new App(application.run(arguments(source, properties).toArray(String[]::new)));
    }

    static List<String> arguments(Class<?> source, String... properties) {
        Map<String, String> all = new LinkedHashMap<>(Map.of(
                "server.port", "0",
                "server.address", "127.0.0.1",
                "spring.main.banner-mode", "off",
                "logging.level.root", "WARN",
                "spring.lifecycle.timeout-per-shutdown-phase", "3s",
                // A test's Redis is thrown away, and keeps nothing on disk.
                "onceguard.redis.accept-loss", "true"));
        if (!source.getPackageName().startsWith("dev.onceguard.service")) {
            // The service's application.yml is on the class path, and is not this application's.
            all.put("spring.config.name", "none");
            all.put("springdoc.api-docs.enabled", "false");
            all.put("spring.data.redis.repositories.enabled", "false");
        }
        for (String property : properties) {
            all.put(property.substring(0, property.indexOf('=')), property.substring(property.indexOf('=') + 1));
        }
        return all.entrySet().stream().map(entry -> "--" + entry).toList();
    }

    @Override
    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    @Override
    public void close() {
        context.close();
    }
}
