package dev.onceguard.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import lombok.SneakyThrows;

/** One file that all processes append to, a line at a time. A line that is written survives its writer's kill. */
final class Journal {
    private final OutputStream out;

    @SneakyThrows
    Journal(Path file) {
        out = new FileOutputStream(file.toFile(), true);
    }

    @SneakyThrows
    void write(String event, String job) {
        out.write((event + " " + job + "\n").getBytes(UTF_8));
    }
}
