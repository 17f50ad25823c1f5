package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import java.io.File;
import java.lang.module.ModuleDescriptor.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;

/** A release, as {@code .ci/release build} leaves it. One that is not built is a failure, never a skip. */
public record Release(String version) {
    /** Those in {@code .ci/releases}, oldest first. */
    @SneakyThrows
    public static List<Release> all() {
        return Files.readAllLines(Path.of(".ci", "releases")).stream()
                .map(line -> new Release(line.substring(0, line.indexOf(' '))))
                .toList();
    }

    public static Release last() {
        List<Release> all = all();
        return all.get(all.size() - 1);
    }

    public boolean isBefore(String other) {
        return Version.parse(version).compareTo(Version.parse(other)) < 0;
    }

    /** As {@link AppProcess#of}, on the released library. The application may use only what that release has. */
    public AppProcess start(Class<?> source, String... properties) {
        return AppProcess.on(classPath(), List.of(), source, properties);
    }

    /** The library as an application gets it. */
    public Path jar() {
        return built("onceguard.jar");
    }

    /** The library and the service. */
    public Path classes() {
        return built("classes");
    }

    /** This JVM's class path, with the released classes in place of today's. */
    public String classPath() {
        Path today = origin(Idempotent.class);
        List<Path> entries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toAbsolutePath().normalize())
                .toList();
        assertThat(entries).contains(today);
        return entries.stream()
                .map(entry -> (entry.equals(today) ? classes() : entry).toString())
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** The folder or jar that a class was loaded from. */
    @SneakyThrows
    public static Path origin(Class<?> type) {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    /** The release's checkout, with its docs. */
    public Path folder() {
        Path release = Path.of("target", "releases", version).toAbsolutePath();
        assertThat(release.resolve("commit")).as("run .ci/release build").exists();
        return release;
    }

    private Path built(String name) {
        return folder().resolve("target").resolve(name);
    }
}
