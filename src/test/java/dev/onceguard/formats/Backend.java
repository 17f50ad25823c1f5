package dev.onceguard.formats;

import com.sun.net.httpserver.HttpServer;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.GatewayJar;
import dev.onceguard.testing.Server;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import lombok.SneakyThrows;

/** What stands behind a gateway. It answers with the status in the header {@code Script}, or never if that is "hang". */
final class Backend implements Server {
    /** The keys of the requests that have reached it. */
    final List<String> keys = new CopyOnWriteArrayList<>();

    private final HttpServer server;

    @SneakyThrows
    Backend() {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/orders", exchange -> {
            keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
            String script = exchange.getRequestHeaders().getFirst("Script");
            if (!script.equals("hang")) {
                exchange.getResponseHeaders().add("Location", "/orders/2");
                exchange.sendResponseHeaders(Integer.parseInt(script), -1);
                exchange.close();
            }
        });
        server.start();
    }

    /** The gateway of that checkout. */
    AppProcess gateway(Path root, Frozen frozen, SampleStore store) {
        Stream<String> own = Stream.of(
                "onceguard.lease=3s",
                // The backend has another port each time.
                "onceguard.key-prefix=idempotent:",
                "onceguard.store-timeout=20s",
                "management.endpoint.onceguard.access=unrestricted");
        return GatewayJar.builtIn(
                root,
                this,
                List.of(),
                Stream.of(own, frozen.keys(), store.properties())
                        .flatMap(properties -> properties)
                        .toArray(String[]::new));
    }

    static Call order(Server gateway, String key, String user, String script) {
        return gateway.post("/orders?secret=1")
                .key(key)
                .header("Authorization", "Basic " + user)
                .header("Script", script)
                .json("{\"item\":\"tea\"}");
    }

    @Override
    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
