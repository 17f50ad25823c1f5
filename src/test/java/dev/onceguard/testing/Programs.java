package dev.onceguard.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import lombok.SneakyThrows;

/** Programs that the full suite needs. A missing one is a failure, never a skip. */
public final class Programs {
    private Programs() {}

    /** One of the servers that {@code .ci/install} takes from conda-forge. */
    public static Path server(String environment, String program) {
        Path path = Path.of(
                requireNonNullElse(System.getenv("ONCEGUARD_SERVERS"), "/opt/onceguard"), environment, "bin", program);
        assertThat(path).as("run .ci/install, or set ONCEGUARD_SERVERS").isExecutable();
        return path;
    }

    public static Path onPath(String name) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError(name + " is not on the PATH: see .ci/install"));
    }

    public static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    /** A new folder with {@code cert.pem} and {@code key.pem} for 127.0.0.1. */
    @SneakyThrows
    static Path selfSignedCertificate() {
        Path keys = Files.createTempDirectory("onceguard-tls");
        String command = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out cert.pem"
                + " -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
        run(keys, List.of(command.split(" ")));
        return keys;
    }

    @SneakyThrows
    public static void run(Path directory, List<String> command) {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
