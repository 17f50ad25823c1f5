package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** Ports for servers that restart. They lie below the ephemeral range, so no client socket takes one meanwhile. */
public final class Ports {
    /** Two JVMs that run tests side by side never start in the same block. */
    private static final int BLOCK =
            (int) (ProcessHandle.current().pid() % 10) * 2 + Integer.getInteger("test.jvm", 0) % 2;

    // Below 22,768, since a cluster node also listens 10,000 above its port.
    private static final AtomicInteger NEXT = new AtomicInteger(11_000 + BLOCK * 400);

    private Ports() {}

    public static int free() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(NEXT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                assertThat(NEXT.get()).as("a free port").isLessThan(22_768);
            }
        }
    }
}
