package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.onceguard.testing.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.client.HttpClient;
import redis.clients.jedis.Jedis;

/** The rule on causes, with what real drivers throw. {@code BrokenLinkTest} has each of Spring's blocking HTTP clients. */
class CutoffTest {
    @Test
    void aWaitForAPoolSendsNothing() throws SQLException {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:h2:mem:");
            pool.setMaximumPoolSize(1);
            pool.setConnectionTimeout(250);
            try (Connection unused = pool.getConnection()) {
                assertThat(Cutoff.of(catchThrowable(
                                () -> JdbcClient.create(pool).sql("SELECT 1").update())))
                        .isEqualTo(Cutoff.UNSENT);
            }
        }
    }

    @Test
    void aDriverThatConnectsAndHearsNothingMayHaveHadItsEffect() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            assertThat(jedis(silent.getLocalPort())).isEqualTo(Cutoff.CALL);
            assertThat(netty(silent.getLocalPort(), "POST")).isEqualTo(Cutoff.CALL);
            assertThat(netty(silent.getLocalPort(), "GET")).isEqualTo(Cutoff.READ);
        }
    }

    @Test
    void aDriverThatCannotConnectSendsNothing() {
        assertThat(jedis(Ports.free())).isEqualTo(Cutoff.UNSENT);
        assertThat(netty(Ports.free(), "POST")).isEqualTo(Cutoff.UNSENT);
    }

    @Test
    void aMissingFileIsNoBrokenConnection() {
        assertThat(Cutoff.of(catchThrowable(() -> Files.readString(Path.of("no connection.txt")))))
                .isEqualTo(Cutoff.NONE);
    }

    private static Cutoff jedis(int port) {
        return Cutoff.of(catchThrowable(() -> {
            try (Jedis jedis = new Jedis("127.0.0.1", port, 200)) {
                jedis.incr("n");
            }
        }));
    }

    private static Cutoff netty(int port, String method) {
        return Cutoff.of(catchThrowable(() -> WebClient.builder()
                .clientConnector(
                        new ReactorClientHttpConnector(HttpClient.create().responseTimeout(Duration.ofMillis(200))))
                .build()
                .method(HttpMethod.valueOf(method))
                .uri("http://127.0.0.1:" + port)
                .retrieve()
                .toBodilessEntity()
                .block()));
    }
}
