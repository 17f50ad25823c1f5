package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.store.Digest;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Nginx;
import dev.onceguard.testing.Server;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Seeded requests go to a backend directly, through nginx and through the gateway. Both ends must see the same each time. */
class TransparencyTest {
    private static final List<String> METHODS =
            List.of("GET", "GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD", "PROPFIND");
    private static final String U_UMLAUT = new String("ü".getBytes(UTF_8), ISO_8859_1);
    private static final List<String> SEGMENTS = List.of(
            "a", "", ".", "a/..", "a%2Fb", "%7e", "a;v=1", "a+b", "a%20b", "[1]", "{id}", "a|b", "a\\b", "@me", "a:b",
            U_UMLAUT, "%C3%BC", "%FF");
    private static final List<String> FIELDS = List.of(
            "q=1",
            "q=100%",
            "q=C:\\tmp",
            "q=" + U_UMLAUT,
            "q=\u00d6\u00d0",
            "ids[]=1",
            "t=YQ==",
            "n=a%20b",
            "",
            "flag",
            "f={\"a\":1}",
            "a=b|c^d`",
            "q=%zz",
            "u=http://a/b?c",
            "long=" + "x".repeat(6000));
    private static final List<String> REQUEST_HEADERS = List.of(
            "User-Agent: test",
            "Accept: text/html, */*;q=0.1",
            "Accept-Encoding: br, gzip",
            "Cookie: a=1; b=\"x y\"; bad",
            "Authorization: Bearer x",
            "X-Many: 1\r\nX-Many: 2",
            "X-Name: " + U_UMLAUT,
            "Range: bytes=0-1",
            "If-None-Match: \"a\"",
            "Origin: https://other.test\r\nAccess-Control-Request-Method: PUT",
            "X-Forwarded-Proto: https",
            "X-Forwarded-For: 192.0.2.7",
            "Forwarded: for=192.0.2.7;proto=https",
            "X-Forwarded-Prefix: /shop",
            "Accept-Language: x_y;;",
            "Content-Type: no type");
    private static final List<String> STATUSES =
            List.of("200", "200", "201", "204", "206", "299", "302", "304", "401", "404", "500", "503");
    private static final List<String> RESPONSE_HEADERS = List.of(
            "Content-Type: text/plain; charset=x-odd",
            "Set-Cookie: a=1; Path=/\r\nSet-Cookie: b=\"x y\"",
            "Location: /a b?q=100%",
            "Content-Encoding: br",
            "Vary: Cookie",
            "ETag: \"a\"",
            "Access-Control-Allow-Origin: *",
            "Cache-Control: private",
            "Content-Disposition: attachment; filename=" + U_UMLAUT,
            "WWW-Authenticate: Basic realm=\"a\"");

    @AutoClose
    static final RawBackend backend = new RawBackend();

    @AutoClose
    static final App gateway = Gateways.before(backend, "onceguard.trusted-proxies=192.0.2.0/24, ::1, 127.0.0.0/8");

    private final Random random = new Random(20270102);

    @Test
    void whatIsNotGuardedPassesAsItDoesThroughNginx() throws IOException {
        try (Nginx nginx = new Nginx(backend)) {
            for (int i = 0; i < 500; i++) {
                String request = request();
                String answer = answer(request.startsWith("HEAD"));
                List<String> direct = exchange(backend, request, answer);
                assertThat(exchange(nginx, request, answer))
                        .as("nginx, case %d", i)
                        .isEqualTo(direct);
                assertThat(exchange(gateway, request, answer))
                        .as("the gateway, case %d", i)
                        .isEqualTo(direct);
            }
        }
    }

    private String request() {
        String method = one(METHODS);
        String head = method + " /" + some(SEGMENTS, 3, "/") + (random.nextBoolean() ? "?" + some(FIELDS, 2, "&") : "")
                + " HTTP/1.1\r\nHost: " + one(List.of("shop.test", "Shop.test:8443", "a_b", "[::1]:80")) + "\r\n"
                + headers(REQUEST_HEADERS);
        return head + (method.equals("HEAD") || random.nextInt(method.equals("GET") ? 8 : 2) > 0 ? "\r\n" : body());
    }

    private String answer(boolean toHead) {
        String status = one(STATUSES);
        String head = "HTTP/1.1 " + status
                + " Any\r\nServer: raw\r\nDate: Sat, 02 Jan 2027 00:00:00 GMT\r\nConnection: close\r\n"
                + headers(RESPONSE_HEADERS);
        if (status.endsWith("04") && !status.equals("404")) {
            return head + "\r\n";
        }
        return head + (toHead ? "Content-Length: 12\r\n\r\n" : random.nextInt(8) == 0 ? "\r\nuntil the end" : body());
    }

    private String body() {
        byte[] bytes = new byte[one(List.of(0, 1, 100, 70_000))];
        random.nextBytes(bytes);
        String body = new String(bytes, ISO_8859_1);
        return bytes.length == 0 || random.nextBoolean()
                ? "Content-Length: " + bytes.length + "\r\n\r\n" + body
                : "Transfer-Encoding: chunked\r\n\r\n" + Integer.toHexString(bytes.length) + "\r\n" + body
                        + "\r\n0\r\n\r\n";
    }

    private <T> T one(List<T> all) {
        return all.get(random.nextInt(all.size()));
    }

    private String some(List<String> all, int most, String between) {
        return Stream.generate(() -> one(all)).limit(random.nextInt(most + 1)).collect(Collectors.joining(between));
    }

    private String headers(List<String> all) {
        return all.stream()
                .filter(each -> random.nextInt(4) == 0)
                .map(each -> each + "\r\n")
                .collect(Collectors.joining());
    }

    /** What the backend saw, and then the client. */
    private static List<String> exchange(Server server, String request, String answer) throws IOException {
        List<String> seen = backend.answers(answer);
        try (Wire wire = new Wire(server)) {
            String head = wire.write(request).readHead();
            String body = request.startsWith("HEAD") || head.matches("(?s).{9}[23]04.*") ? "" : wire.readBody(head);
            return Stream.concat(seen.stream(), Stream.of(head.replaceFirst("^(.{12}).*", "$1") + body))
                    .flatMap(TransparencyTest::meaning)
                    .toList();
        }
    }

    /** Leaves out what any hop may change: its own headers, and the order and letter case of names. */
    private static Stream<String> meaning(String message) {
        String[] parts = message.split("\r\n\r\n", 2);
        List<String> lines = List.of(parts[0].split("\r\n"));
        Stream<String> headers = lines.stream()
                .skip(1)
                .map(line -> line.split(":", 2))
                .sorted(Comparator.comparing(header -> header[0].toLowerCase(Locale.ROOT)))
                .map(header -> header[0].toLowerCase(Locale.ROOT) + ":" + header[1])
                .filter(header -> !header.matches("(connection|transfer-encoding):.*"))
                // nginx counts a body in chunks that has arrived whole.
                .filter(header -> parts[1].isEmpty() || !header.startsWith("content-length:"));
        return Stream.of(
                        Stream.of(lines.get(0)),
                        headers,
                        Stream.of("body " + Digest.of(parts[1]).text()))
                .flatMap(part -> part);
    }
}
