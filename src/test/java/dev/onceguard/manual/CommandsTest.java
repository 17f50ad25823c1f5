package dev.onceguard.manual;

import static dev.onceguard.manual.Manual.find;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.GatewayJar;
import dev.onceguard.testing.Patience;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.Programs;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Server;
import example.OrdersApplication;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs what the manual prints, on ports of the test's own, and compares the answers that it prints. */
@Tag("full")
class CommandsTest {
    private static final JsonMapper JSON = new JsonMapper();
    private static final String REPLAYED = "Idempotent-Replayed: true";

    @Test
    void theServicesTokensAreSpentOnce() {
        List<Snippet> snippets = Check.SERVICE.snippetsIn("sh", "sh", "sh");
        try (RedisProcess redis = new RedisProcess();
                App service = App.start(OnceguardApplication.class, redis.property())) {
            for (Snippet readme : snippets.subList(0, 2)) {
                List<String> answers = at(service, 8083, readme).lines().toList();
                assertThat(answers).hasSize(2).startsWith("success");
                assertThat(JSON.readTree(answers.get(1))).isEqualTo(printedRefusal());
            }

            Snippet foreign = snippets.get(2);
            foreign.with("redis-cli", "redis-cli -p " + redis.port).run(Map.of());
            Call spend = TokenService.spend(
                    service, find("idempotent:(\\S+)", foreign.text()).get(0));
            assertThat(List.of(spend.outcome(), spend.outcome())).containsExactly("200", "409 duplicate");
        }
    }

    private static JsonNode printedRefusal() {
        return JSON.readTree(Check.CONTRACT.snippetsIn("http", "json").get(1).text());
    }

    @Test
    void theFirstApplicationReplaysAfterARestart() {
        List<Snippet> snippets = Check.START.snippetsIn("sh", "sh");
        List<String> command = List.of(snippets.get(1).text().split(" ", -1));
        try (RedisProcess redis =
                new RedisProcess(Programs.onPath(command.get(0)), command.subList(1, command.size()))) {
            String[] properties = acceptingNoLoss(settingsOf("docs/start.md", "redis")
                    .with("localhost:6379", "127.0.0.1:" + redis.port)
                    .properties());
            String first;
            try (App app = App.start(OrdersApplication.class, properties)) {
                first = at(app, 8080, snippets.get(0));
            }
            try (App app = App.start(OrdersApplication.class, properties)) {
                assertThat(first).startsWith("HTTP/1.1 200").doesNotContain(REPLAYED);
                assertThat(at(app, 8080, snippets.get(0))).contains(REPLAYED, first.substring(first.indexOf('{')));

                String request =
                        Check.CONTRACT.snippetsIn("http", "json").get(0).text();
                assertThat(List.of(send(app, request), send(app, request))).containsExactly("200", "200 replay");
            }
        }
    }

    private static String send(Server server, String request) {
        String[] headAndBody = request.split("\n\n", 2);
        String[] start = request.split(" ", 3);
        Call call = Call.to(server.port(), start[0], start[1]);
        String type = "";
        for (String line : headAndBody[0].lines().skip(1).toList()) {
            String[] header = line.split(": ", 2);
            if (header[0].equals("Content-Type")) {
                type = header[1];
            } else {
                call = call.header(header[0], header[1]);
            }
        }
        return call.body(type, headAndBody[1]).outcome();
    }

    @Test
    void theRunbookEndsPaymentsOnTheManualsRedisAsItsUser() {
        List<Snippet> setUp = Check.REDIS.snippetsIn("conf", "redis");
        List<Snippet> runbook = Check.RUNBOOK.snippetsIn("promql", "sh", "json", "json", "sh");
        try (RedisProcess redis = new RedisProcess(setUp.get(0).text())) {
            for (String line : setUp.get(1).commands()) {
                assertThat(line).startsWith("ACL SETUSER onceguard ");
                redis.ask(client -> client.aclSetUser("onceguard", line.split(" ", 4)[3].split(" ", -1)));
            }
            List<String> properties =
                    new ArrayList<>(settingsOf("docs/runbook.md", "management").properties());
            properties.add("spring.data.redis.url=redis://onceguard:PASSWORD@127.0.0.1:" + redis.port);
            try (App shop = App.start(OnCallShop.class, acceptingNoLoss(properties))) {
                assertThat(checkout(shop, "first", "none").outcome()).isEqualTo("200");
                checkout(shop, "second", "save").send();
                checkout(shop, "third", "charge").send();

                assertMeasures(shop.bean(MeterRegistry.class), runbook.get(0).text());
                assertHasMembers(at(shop, 8080, runbook.get(1)), runbook.get(2));
                await().untilAsserted(() -> assertHasMembers(entry(shop, "unfinished", "second"), runbook.get(3)));

                String step = JSON.readTree(entry(shop, "inDoubt", "third"))
                        .path("id")
                        .asString();
                String stalled = JSON.readTree(entry(shop, "unfinished", "second"))
                        .path("id")
                        .asString();
                List<String> answers = runbook.get(4)
                        .with("localhost:8080", "127.0.0.1:" + shop.port())
                        .run(Map.of("id", step, "ids", stalled))
                        .lines()
                        .toList();
                assertThat(answers).hasSize(3);
                assertThat(answers.subList(0, 2)).noneMatch(answer -> answer.contains("\"error\""));
                // A try of the background may come between the listing and the action, so its outcome is open.
                assertThat(answers.get(2)).contains("outcomes", stalled);
                assertThat(checkout(shop, "first", "none").outcome()).isEqualTo("409 duplicate");

                shop.post("/mend?step=save").send();
                await().until(() -> list(shop).findValues("key").isEmpty());
                assertThat(checkout(shop, "third", "charge").onceEnded().text()).contains("ch_1");
                String clients = redis.ask(client -> client.clientList());
                assertThat(clients).contains("user=onceguard");
                List<?> denied = redis.ask(client -> client.aclLog());
                assertThat(denied).as("what Redis has denied").isEmpty();
            }
        }
    }

    private static Call checkout(Server shop, String key, String broken) {
        return shop.post("/checkout?broken=" + broken).key(key);
    }

    private static JsonNode list(Server shop) {
        return shop.get("/actuator/onceguard").send().json();
    }

    private static String entry(Server shop, String list, String key) {
        return await().until(
                        () -> list(shop)
                                .path(list)
                                .valueStream()
                                .filter(entry -> entry.path("key").asString().equals(key))
                                .map(JsonNode::toString)
                                .findFirst()
                                .orElse(""),
                        found -> !found.isEmpty());
    }

    private static void assertMeasures(MeterRegistry registry, String query) {
        String name = find("(onceguard_\\w+)", query).get(0);
        assertThat(registry.getMeters())
                .as(query)
                .anyMatch(meter -> meter.getId().getName().replace('.', '_').equals(name)
                        && find("(\\w+=\"\\w+)\"", query).stream()
                                .map(label -> label.split("=\"", 2))
                                .allMatch(label -> label[1].equals(meter.getId().getTag(label[0]))));
    }

    private static void assertHasMembers(String answer, Snippet printed) {
        assertThat(members("", JSON.readTree(answer)).toList())
                .containsAll(members("", JSON.readTree(printed.text())).toList());
    }

    /** Each value's place and type, since the values differ from run to run. */
    private static Stream<String> members(String place, JsonNode node) {
        if (node.isObject()) {
            return node.propertyStream().flatMap(member -> members(place + "." + member.getKey(), member.getValue()));
        }
        return node.isArray()
                ? node.valueStream().flatMap(item -> members(place, item))
                : Stream.of(place + " " + node.getNodeType());
    }

    @Test
    void theGatewayReplaysIsSettledAndStandsBehindNginx(@TempDir Path folder) throws IOException {
        List<Snippet> snippets = Check.GATEWAY.snippetsIn("sh", "sh", "nginx", "log");
        int management = Ports.free();
        try (Backend backend = Backend.start();
                AppProcess gateway = GatewayJar.before(
                                backend,
                                List.of(),
                                "onceguard.store=memory",
                                "management.endpoint.onceguard.access=unrestricted",
                                "management.server.port=" + management,
                                "onceguard.trusted-proxies=127.0.0.1",
                                "onceguard.access-log=true",
                                "logging.level.dev.onceguard.gateway=INFO")
                        .ready()) {
            assertThat(at(gateway, 8084, snippets.get(0))).startsWith("HTTP/1.1 201");
            assertThat(at(gateway, 8084, snippets.get(0))).contains(REPLAYED);
            assertThat(backend.schemes()).hasSize(1);
            String logged =
                    snippets.get(3).text().replaceAll("\\d+ms", "\\\\d+ms").replaceAll("[\\w-]{22}", ".{22}");
            await().untilAsserted(() -> assertThat(gateway.output()).containsPattern(logged));

            Call broken = gateway.post("/broken").key("doubt");
            broken.send();
            String id = await().ignoreException(ConnectException.class)
                    .until(
                            () -> Call.to(management, "GET", "/actuator/onceguard")
                                    .send()
                                    .json()
                                    .at("/inDoubt/0/id")
                                    .asString(""),
                            found -> !found.isEmpty());
            snippets.get(1).with("localhost:8085", "127.0.0.1:" + management).run(Map.of("ID", id));
            assertThat(broken.outcome()).isEqualTo("201 replay");

            int port = Ports.free();
            Process nginx = nginx(
                    folder, snippets.get(2).with("443 ssl", "127.0.0.1:" + port).with(":8084", ":" + gateway.port()));
            try {
                Call order = Call.to(port, "POST", "/orders").key("balanced");
                await().atMost(Patience.START)
                        .ignoreException(ConnectException.class)
                        .until(() -> {
                            assertThat(nginx.isAlive())
                                    .as(Manual.read(folder.resolve("log")))
                                    .isTrue();
                            return order.outcome().equals("201 replay");
                        });
                assertThat(backend.schemes()).endsWith("http");
            } finally {
                nginx.destroyForcibly().onExit().join();
            }
        }
    }

    private static Process nginx(Path folder, Snippet server) throws IOException {
        Files.writeString(folder.resolve("nginx.conf"), """
                daemon off; master_process off; pid pid; error_log stderr; events {}
                http {
                  access_log off;
                  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
                  %s
                }
                """.formatted(server.text()));
        return new ProcessBuilder("/usr/sbin/nginx", "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf")
                .redirectError(folder.resolve("log").toFile())
                .start();
    }

    /** It creates orders, fails at any other path, and notes each order's X-Forwarded-Proto. */
    private record Backend(HttpServer server, List<String> schemes) implements Server {
        static Backend start() throws IOException {
            HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            List<String> schemes = new CopyOnWriteArrayList<>();
            server.createContext("/", exchange -> {
                try (exchange) {
                    boolean order = exchange.getRequestURI().getPath().equals("/orders");
                    if (order) {
                        schemes.add(String.valueOf(exchange.getRequestHeaders().getFirst("X-Forwarded-Proto")));
                    }
                    exchange.sendResponseHeaders(order ? 201 : 500, 0);
                    exchange.getResponseBody().write("{}".getBytes(UTF_8));
                }
            });
            server.start();
            return new Backend(server, schemes);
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

    private static String at(Server server, int printedPort, Snippet snippet) {
        return snippet.with("localhost:" + printedPort, "127.0.0.1:" + server.port())
                .run(Map.of());
    }

    private static Snippet settingsOf(String page, String word) {
        return Check.SETTINGS.snippets().stream()
                .filter(snippet -> snippet.page().equals(page) && snippet.text().contains(word))
                .findFirst()
                .orElseThrow();
    }

    /** Other tests accept any Redis, but the manual's must pass the check at start-up. */
    private static String[] acceptingNoLoss(List<String> properties) {
        return Stream.concat(properties.stream(), Stream.of("onceguard.redis.accept-loss=false"))
                .toArray(String[]::new);
    }
}
