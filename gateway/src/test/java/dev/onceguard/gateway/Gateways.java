package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;

/** Starts the stand-alone gateway with the settings that it ships with, and reads what it says. */
final class Gateways {
    private Gateways() {}

    /** A gateway that stops would end the JVM's event loops, on which the others still run. */
    static class SharedEventLoops {
        @Bean
        ReactorResourceFactory resources() {
            return new ReactorResourceFactory() {
                @Override
                public void stop() {}
            };
        }
    }

    static App before(Server backend, String... more) {
        return App.start(GatewayApplication.class, properties(backend, more));
    }

    static String[] properties(Server backend, String... more) {
        return Stream.concat(
                        Stream.of(
                                "spring.config.name=application",
                                "spring.main.sources=" + SharedEventLoops.class.getName(),
                                "management.server.port=" + Ports.free(),
                                "onceguard.store=memory",
                                "onceguard.store-timeout=25s",
                                "onceguard.upstream=" + address(backend.port())),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    static String address(int port) {
        return "http://127.0.0.1:" + port;
    }

    static void awaitIdle(App gateway) {
        await().pollDelay(Duration.ZERO)
                .until(() -> gateway.bean(BufferBudget.class).used() == 0
                        && gateway.bean(Engine.class).isIdle());
    }

    static String gunzip(Reply reply) throws IOException {
        assertThat(reply.header("Content-Encoding")).isEqualTo("gzip");
        try (GZIPInputStream in =
                new GZIPInputStream(new ByteArrayInputStream(reply.response().body()))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    static Call actuator(App of, String method, String path) {
        int port = of.context().getEnvironment().getRequiredProperty("local.management.port", Integer.class);
        return Call.to(port, method, "/actuator/" + path);
    }
}
