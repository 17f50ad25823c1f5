package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.Patience;
import dev.onceguard.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Debian's RabbitMQ, with ports, files and an Erlang port mapper of its own. */
final class RabbitProcess implements AutoCloseable {
    private static final String PROGRAMS = "/usr/lib/rabbitmq/bin/";

    final int port = Ports.free();
    private final Map<String, String> environment;
    private final List<Process> processes;

    RabbitProcess(Path folder) throws IOException {
        Path settings = Files.writeString(
                folder.resolve("rabbitmq.conf"),
                "listeners.tcp.default = 127.0.0.1:" + port + "\ndistribution.listener.interface = 127.0.0.1\n");
        environment = Map.of(
                "HOME", folder.toString(),
                "ERL_EPMD_ADDRESS", "127.0.0.1",
                "ERL_EPMD_PORT", String.valueOf(Ports.free()),
                "RABBITMQ_DIST_PORT", String.valueOf(Ports.free()),
                "RABBITMQ_NODENAME", "reminders@localhost",
                "RABBITMQ_CONFIG_FILE", settings.toString(),
                "RABBITMQ_ENABLED_PLUGINS_FILE", folder.resolve("plugins").toString(),
                "RABBITMQ_MNESIA_BASE", folder.resolve("data").toString(),
                "RABBITMQ_LOG_BASE", folder.resolve("logs").toString());
        Path output = folder.resolve("output");
        Process mapper = command(Stream.of("epmd"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        Process server = command(Stream.of(PROGRAMS + "rabbitmq-server"))
                .redirectOutput(output.toFile())
                .start();
        processes = List.of(server, mapper);
        await().atMost(Patience.START).until(() -> {
            String said = Files.readString(output);
            assertThat(server.isAlive()).as(said).isTrue();
            return said.contains("completed with");
        });
    }

    private ProcessBuilder command(Stream<String> words) {
        ProcessBuilder builder = new ProcessBuilder(words.toList()).redirectErrorStream(true);
        builder.environment().putAll(environment);
        return builder;
    }

    /** Runs {@code rabbitmqctl}, which alone can count the messages that were delivered and not acknowledged. */
    String control(String... arguments) throws IOException {
        Process control = command(Stream.concat(Stream.of(PROGRAMS + "rabbitmqctl"), Stream.of(arguments)))
                .start();
        return new String(control.getInputStream().readAllBytes(), UTF_8);
    }

    @Override
    public void close() {
        for (Process process : processes) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
    }
}
