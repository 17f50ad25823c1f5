package dev.onceguard.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Server;
import java.nio.file.Path;
import java.util.UUID;
import lombok.SneakyThrows;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of wrk, which must have had no errors. */
record Wrk(long requests, double perSecond, double p50Millis, double p99Millis) {
    static int mostConnections = Integer.MAX_VALUE;

    /** The modes are those of bench/load.lua. */
    static Wrk run(Server server, String path, String mode, int connections) {
        return run(server, path, mode, connections, Path.of("bench", "order.json"));
    }

    @SneakyThrows
    static Wrk run(Server server, String path, String mode, int connections, Path body) {
        Process wrk = new ProcessBuilder(
                        "wrk",
                        "-t1",
                        "-c" + Math.min(connections, mostConnections),
                        "-d" + Comparison.SECONDS_EACH + "s",
                        "--timeout",
                        "10s",
                        "-s",
                        "bench/load.lua",
                        "http://127.0.0.1:" + server.port() + path,
                        "--",
                        mode,
                        UUID.randomUUID().toString().substring(0, 24),
                        body.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
        assertThat(wrk.waitFor()).as(output).isZero();
        JsonNode result = JsonMapper.shared().readTree(output.substring(output.indexOf('{')));
        assertThat(result.get("errors").asLong()).as(output).isZero();
        long requests = result.get("requests").asLong();
        return new Wrk(
                requests,
                requests * 1e6 / result.get("micros").asDouble(),
                result.get("p50").asDouble() / 1000,
                result.get("p99").asDouble() / 1000);
    }
}
