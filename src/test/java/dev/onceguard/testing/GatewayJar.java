package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import lombok.SneakyThrows;

/** The stand-alone gateway, as its own Maven project has built it. A missing one is a failure, never a skip. */
public final class GatewayJar {
    private GatewayJar() {}

    public static AppProcess before(Server backend, List<String> flags, String... properties) {
        return builtIn(Path.of("."), backend, flags, properties);
    }

    /** The gateway of that checkout, such as a release's in {@code target/releases}. */
    public static AppProcess builtIn(Path root, Server backend, List<String> flags, String... properties) {
        return new AppProcess(
                Stream.concat(flags.stream(), Stream.of("-jar", jar(root).toString()))
                        .toList(),
                GatewayJar.class,
                Stream.concat(
                                Stream.of(
                                        "spring.config.name=application",
                                        "onceguard.upstream=http://127.0.0.1:" + backend.port(),
                                        "management.server.port=" + Ports.free()),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }

    @SneakyThrows
    private static Path jar(Path root) {
        Path target = root.resolve("gateway/target");
        assertThat(target)
                .as("run ./mvnw -f gateway package, or .ci/release build")
                .isDirectoryContaining("glob:**.jar");
        try (DirectoryStream<Path> jars = Files.newDirectoryStream(target, "*.jar")) {
            return jars.iterator().next();
        }
    }
}
