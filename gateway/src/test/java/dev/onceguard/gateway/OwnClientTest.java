package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import org.springframework.cloud.gateway.filter.NettyRoutingFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;

/** A team's own gateway that brings its own HTTP client. */
class OwnClientTest {
    private static final String ROUTE = "spring.cloud.gateway.server.webflux.routes[0].";

    @AutoClose
    final RawBackend backend = new RawBackend();

    private final Job job = Job.create();

    @EnableAutoConfiguration
    @Import(Logins.class)
    static class OwnClient {
        @Bean
        HttpClient own(Environment environment) {
            return HttpClient.create()
                    .protocol(environment.getProperty("protocol", HttpProtocol.class, HttpProtocol.HTTP11));
        }
    }

    @EnableAutoConfiguration
    @Import(Logins.class)
    static class HiddenClient {
        @Bean
        NettyRoutingFilter own(ObjectProvider<List<HttpHeadersFilter>> filters, HttpClientProperties properties) {
            return new NettyRoutingFilter(HttpClient.create(), filters, properties);
        }
    }

    private App start(Class<?> source, String more) {
        return App.start(
                source,
                more,
                "spring.main.sources=" + Gateways.SharedEventLoops.class.getName(),
                "onceguard.store=memory",
                ROUTE + "id=a",
                ROUTE + "uri=" + Gateways.address(backend.port()),
                ROUTE + "predicates[0]=Path=/**",
                ROUTE + "filters[0]=Idempotent",
                ROUTE + "filters[1].name=Retry",
                ROUTE + "filters[1].args.methods=POST");
    }

    @Test
    void aRequestIsSentOnceAndAnInterimAnswerIsNotTakenForTheAnswer() {
        try (App gateway = start(OwnClient.class, "protocol=HTTP11")) {
            List<String> seen = backend.answers("HTTP/1.1 500 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
            assertThat(job.at(gateway, "/a").outcome()).isEqualTo("502 outcome_unknown");
            assertThat(seen).hasSize(1);

            backend.answers(
                    "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 201 Made\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
            assertThat(Job.create().at(gateway, "/a").outcome()).isEqualTo("201");
        }
    }

    @ParameterizedTest
    @CsvSource({"7, 503 upstream_unavailable", "2, 502 outcome_unknown"})
    void onlyARefusedStreamCountsAsNotSent(int errorCode, String outcome) {
        backend.does(wire -> {
            wire.read(24);
            wire.write("\0\0\0\4\0\0\0\0\0");
            for (String frame = wire.read(9); !frame.isEmpty(); frame = wire.read(9)) {
                wire.read(frame.charAt(1) << 8 | frame.charAt(2));
                if (frame.charAt(3) == 1) {
                    wire.write("\0\0\4\3\0" + frame.substring(5) + "\0\0\0" + (char) errorCode);
                }
            }
        });
        try (App gateway = start(OwnClient.class, "protocol=H2C")) {
            assertThat(job.at(gateway, "/a").outcome()).isEqualTo(outcome);
        }
    }

    @Test
    void aClientThatCannotBeProtectedStopsStartUp() {
        assertThatThrownBy(() -> start(HiddenClient.class, "logging.level.root=OFF"))
                .hasStackTraceContaining("Declare that client as a bean");
    }
}
