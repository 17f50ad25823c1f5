package dev.onceguard.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisProcess;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;

/** The service as its own settings leave it, which {@link App#start} would override, beside a Redis that keeps nothing. */
@Tag("full")
class ServiceDefaultsTest {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    /** What each of its servers listens on. */
    private final List<Object> addresses = new ArrayList<>();

    private App start(String... properties) {
        SpringApplication application = new SpringApplication(OnceguardApplication.class);
        application.setRegisterShutdownHook(false);
        application.addListeners(event -> {
            if (event instanceof WebServerInitializedEvent started
                    && started.getWebServer() instanceof TomcatWebServer server) {
                addresses.add(server.getTomcat().getConnector().getProperty("address"));
            }
        });
        return new App(application.run(Stream.concat(
                        Stream.of("server.port=0", "logging.level.root=WARN", redis.property()), Stream.of(properties))
                .map(property -> "--" + property)
                .toArray(String[]::new)));
    }

    @Test
    void itListensOnLoopbackAndRunsOnAnyRedisWhileItsDatabaseIsInMemory() throws UnknownHostException {
        try (App service = start("management.server.port=0")) {
            InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
            assertThat(addresses).containsExactly(loopback, loopback);
            assertThat(TokenService.spend(service, TokenService.issue(service)).outcome())
                    .isEqualTo("200");
        }
    }

    @Test
    void aDatabaseThatLastsNeedsARedisThatDoes(@TempDir Path directory) {
        assertThatThrownBy(() -> start("spring.datasource.url=jdbc:h2:file:" + directory.resolve("orders"))
                        .close())
                .hasMessageContaining("appendonly yes");
    }
}
