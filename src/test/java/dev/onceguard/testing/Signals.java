package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import lombok.SneakyThrows;

/** Sends a signal to a process that a test started. */
public final class Signals {
    private Signals() {}

    public static void send(Process process, String signal) {
        assertThat(sendIfAlive(process.toHandle(), signal))
                .as("kill -" + signal)
                .isTrue();
    }

    @SneakyThrows
    static boolean sendIfAlive(ProcessHandle process, String signal) {
        return new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                        .start()
                        .waitFor()
                == 0;
    }
}
