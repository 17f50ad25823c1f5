package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import lombok.SneakyThrows;

/** Sends a signal to a process that a test started. */
public final class Signals {
    private Signals() {}

    @SneakyThrows
    public static void send(Process process, String signal) {
        int exit = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                .start()
                .waitFor();
        assertThat(exit).as("kill -" + signal).isZero();
    }
}
