package dev.onceguard.service.dev;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import lombok.SneakyThrows;
import redis.embedded.core.ExecutableProvider;

/** Finds a Redis program and a port for it. */
public final class LocalRedis {
    private LocalRedis() {}

    /** {@code redis-server} or {@code valkey-server} from the PATH, or else the bundled Redis 6.2. */
    @SneakyThrows(IOException.class)
    public static Path program() {
        Optional<Path> installed = onPath("redis-server").or(() -> onPath("valkey-server"));
        return installed.isPresent()
                ? installed.get()
                : ExecutableProvider.newJarResourceProvider().get().toPath();
    }

    public static Optional<Path> onPath(String name) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(requireNonNullElse(System.getenv("PATH"), ""))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** Starts a Redis that keeps nothing on disk, and returns once it accepts connections. */
    static Process start(Path program, int port) throws IOException {
        Process process = new ProcessBuilder(
                        program.toString(),
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        "" + port,
                        "--save",
                        "",
                        "--dbfilename",
                        "unused-" + port + ".rdb")
                .redirectErrorStream(true)
                .start();
        BufferedReader output = process.inputReader();
        StringBuilder said = new StringBuilder();
        for (String line; (line = output.readLine()) != null; ) {
            if (line.toLowerCase(Locale.ROOT).contains("ready to accept connections")) {
                return process;
            }
            said.append('\n').append(line);
        }
        throw new IOException(program + " did not start:" + said);
    }
}
