package dev.onceguard.service.dev;

import dev.onceguard.service.OnceguardApplication;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/** Starts the service, with a Redis of its own unless one is configured. */
@CommonsLog
public final class DevelopmentLauncher {
    private DevelopmentLauncher() {}

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(OnceguardApplication.class);
        application.addInitializers(context -> provideRedis(context.getEnvironment()));
        application.run(args);
    }

    @SneakyThrows(IOException.class)
    private static void provideRedis(ConfigurableEnvironment environment) {
        Binder binder = Binder.get(environment);
        if (Stream.of(
                        "host",
                        "port",
                        "url",
                        "cluster.nodes",
                        "sentinel.master",
                        "sentinel.nodes",
                        "masterreplica.nodes")
                .anyMatch(name ->
                        binder.bind("spring.data.redis." + name, String[].class).isBound())) {
            return;
        }
        Path program = LocalRedis.program();
        int port = LocalRedis.freePort();
        Process redis = LocalRedis.start(program, port);
        // These handlers run after the context has closed, so running work can still record its end.
        SpringApplication.getShutdownHandlers().add(() -> {
            redis.destroy();
            redis.onExit().join();
        });
        environment
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        "developmentRedis",
                        Map.of("spring.data.redis.host", "127.0.0.1", "spring.data.redis.port", port)));
        log.info("No Redis is configured, so a development Redis (" + program.getFileName() + ") runs on 127.0.0.1:"
                + port + " until exit");
    }
}
