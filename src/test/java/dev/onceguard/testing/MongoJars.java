package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import lombok.SneakyThrows;
import org.springframework.boot.SpringBootVersion;

/** The MongoDB store, as its own Maven project has built it. A missing one is a failure, never a skip. */
public final class MongoJars {
    private MongoJars() {}

    /** The store and what it needs, without the library. */
    @SneakyThrows
    public static String classPath() {
        Path target = Path.of("stores", "mongodb", "target", "boot-" + SpringBootVersion.getVersion());
        Path dependencies = target.resolve("classpath");
        assertThat(dependencies).as("run ./mvnw -f stores/mongodb package").exists();
        return target.resolve("classes")
                + File.pathSeparator
                + Files.readString(dependencies).strip();
    }
}
