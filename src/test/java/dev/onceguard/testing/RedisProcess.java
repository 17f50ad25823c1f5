package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.dev.LocalRedis;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.Jedis;

/** A Redis of a test's own, which it may freeze, kill and restart. */
public final class RedisProcess implements AutoCloseable {
    public final int port;
    public final Path directory;
    private final List<String> command;
    private Process process;

    /** Takes lines of a configuration file. */
    public RedisProcess(String... settings) {
        this(LocalRedis.program(), List.of(), settings);
    }

    @SneakyThrows
    public RedisProcess(Path program, List<String> flags, String... settings) {
        port = Ports.free();
        directory = Files.createTempDirectory("onceguard-redis");
        Path file = Files.writeString(
                directory.resolve("redis.conf"),
                "bind 127.0.0.1\nport " + port + "\n" + (flags.isEmpty() ? "save \"\"\n" : "")
                        + String.join("\n", settings) + "\n");
        command = Stream.concat(Stream.of(program.toString(), file.toString()), flags.stream())
                .toList();
        start();
    }

    /** The {@code redis-server} on the PATH, for the examples, which lack the bundled one. */
    public static RedisProcess installed() {
        return new RedisProcess(Path.of("redis-server"), List.of());
    }

    /** A Redis that loses no confirmed write when it is killed. */
    public static RedisProcess durable() {
        return new RedisProcess("appendonly yes", "appendfsync always");
    }

    @SneakyThrows
    public void start() {
        Path log = directory.resolve("redis.log");
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        await().atMost(Patience.START)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> {
                    String said = Files.readString(log);
                    assertThat(process.isAlive()).as(said).isTrue();
                    return said.contains("Ready to accept connections") || said.contains("+monitor");
                });
    }

    public Jedis client() {
        return new Jedis("127.0.0.1", port);
    }

    public <T> T ask(Function<Jedis, T> question) {
        try (Jedis client = client()) {
            return question.apply(client);
        }
    }

    /** How often it has run that command, for any client or script. */
    public long calls(String command) {
        Matcher calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(this.<String>ask(client -> client.info("commandstats")));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }

    public String property() {
        return "spring.data.redis.url=redis://127.0.0.1:" + port;
    }

    public Duration cpu() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    public void freeze() {
        Signals.send(process, "STOP");
    }

    public void thaw() {
        Signals.send(process, "CONT");
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    @SneakyThrows
    public void close() {
        kill();
        FileSystemUtils.deleteRecursively(directory);
    }
}
