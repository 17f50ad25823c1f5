package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;

/** The filter on the routes of a gateway that a team already runs. */
class RouteFilterTest {
    private static final String GATEWAY = "spring.cloud.gateway.server.webflux.";
    private static final int DOWN = Ports.free();
    private static final int NO_TLS = Ports.free();

    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final App gateway = App.start(
            OwnGateway.class,
            Stream.of(
                            Stream.of(
                                    "onceguard.store=memory",
                                    "onceguard.store-timeout=25s",
                                    "onceguard.routes[0].type=own",
                                    "onceguard.routes[0].paths=/shop/**,/bare",
                                    GATEWAY + "httpclient.pool.max-idle-time=50ms",
                                    GATEWAY + "httpclient.pool.type=fixed",
                                    GATEWAY + "httpclient.pool.max-connections=1",
                                    GATEWAY + "httpclient.pool.acquire-timeout=4000"),
                            route(
                                    0,
                                    "/shop/**",
                                    Gateways.address(backend.port()),
                                    "[0]=Idempotent=shop",
                                    "[1]=StripPrefix=1"),
                            route(
                                    1,
                                    "/pay",
                                    Gateways.address(backend.port()),
                                    "[0].name=Idempotent",
                                    "[0].args.type=pay",
                                    "[0].args.replay-for=402",
                                    "[0].args.release-for=502,503",
                                    "[0].args.credentials=User"),
                            route(2, "/down", Gateways.address(DOWN), "[0]=Idempotent=down"),
                            route(3, "/tls", "https://127.0.0.1:" + NO_TLS, "[0]=Idempotent=tls"),
                            route(4, "/unlisted", "lb://unlisted", "[0]=Idempotent=unlisted"),
                            route(
                                    5,
                                    "/retried",
                                    Gateways.address(backend.port()),
                                    "[0]=Idempotent=retried",
                                    "[1].name=Retry",
                                    "[1].args.methods=POST,PUT",
                                    "[1].args.retries=2"),
                            route(
                                    6,
                                    "/like",
                                    Gateways.address(backend.port()),
                                    "[0].name=Idempotent",
                                    "[0].args.type=like",
                                    "[0].args.debounce=10m"),
                            route(
                                    7,
                                    "/small",
                                    Gateways.address(backend.port()),
                                    "[0]=Idempotent=small",
                                    "[1].name=RequestSize",
                                    "[1].args.maxSize=4B"),
                            route(8, "/bare", Gateways.address(backend.port())),
                            route(9, "/money", Gateways.address(backend.port()), "[0]=Idempotent=money"),
                            Stream.of(GATEWAY + "routes[9].predicates[1]=Header=Action,refund"),
                            route(10, "/money", Gateways.address(backend.port()), "[0]=Idempotent=money"))
                    .flatMap(Function.identity())
                    .toArray(String[]::new));

    @EnableAutoConfiguration
    @Import(Logins.class)
    static class OwnGateway {}

    private final Job job = Job.create();

    private static Stream<String> route(int index, String path, String uri, String... filters) {
        return Stream.concat(
                        Stream.of("id=" + index, "uri=" + uri, "predicates[0]=Path=" + path),
                        Stream.of(filters).map(filter -> "filters" + filter))
                .map(property -> GATEWAY + "routes[" + index + "]." + property);
    }

    @Test
    void theShortcutNamesTheTypeAndOtherFiltersStillApply() {
        Call call = job.at(gateway, "/shop/orders").json("{}");
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("201", "201 replay");
        assertThat(backend.lastOf(job).target()).isEqualTo("/orders");
        assertThat(job.withoutKey(gateway, "/shop/orders").outcome()).isEqualTo("400 key_missing");
        assertThat(gateway.get("/shop/orders").outcome()).isEqualTo("201");
    }

    @Test
    void aRouteThatAHeaderHasChosenGetsNoOtherRoutesAnswer() {
        Call capture = job.at(gateway, "/money");
        assertThat(List.of(capture, capture.header("Action", "refund"), capture.header("Action", "any")))
                .extracting(Call::outcome)
                .containsExactly("201", "409 outcome_unknown", "201 replay");
    }

    @Test
    void theArgumentsAreThoseOfARule() {
        Call call = job.at(gateway, "/pay");
        Call anns = call.header("User", "ann");
        assertThat(anns.header("Status", "503").outcome()).isEqualTo("503");
        assertThat(anns.header("Status", "402").outcome()).isEqualTo("402");
        assertThat(anns.header("Cookie", "new=1").outcome()).isEqualTo("402 replay");
        assertThat(call.header("User", "bob").outcome()).isEqualTo("409 duplicate");
    }

    @ParameterizedTest
    @CsvSource({"Status, 500", "Script, fail"})
    void aRetryFilterResendsOnlyWhatIsNotGuarded(String header, String value) {
        Call guarded = job.at(gateway, "/retried").json("{}");
        assertThat(guarded.header(header, value).outcome()).isEqualTo("502 outcome_unknown");
        assertThat(guarded.outcome()).isEqualTo("409 outcome_unknown");
        assertThat(job.runs()).isOne();

        Job other = Job.create();
        Call.to(gateway.port(), "PUT", "/retried")
                .header("Job", other.id)
                .header(header, value)
                .send();
        assertThat(other.runs()).isEqualTo(3);
    }

    @Test
    void anotherFiltersRejectionFreesTheKey() {
        assertThat(job.at(gateway, "/small").json("[1,2,3]").outcome()).isEqualTo("413");
        assertThat(job.at(gateway, "/small").json("[]").send().text()).isEqualTo("1:[]");
    }

    @Test
    void debouncingKeepsUsersApartByTheirCredentials() {
        Call like = job.withoutKey(gateway, "/like").json("{}");
        assertThat(like.header("Cookie", "user=ann").outcome()).isEqualTo("201");
        assertThat(like.header("Cookie", "user=bob").outcome()).isEqualTo("201");

        Reply again = like.header("Cookie", "user=ann")
                .header("Origin", "https://other.test")
                .send();
        assertThat(again.outcome()).isEqualTo("409 duplicate");
        assertThat(again.header("Access-Control-Allow-Origin")).isNull();
        assertThat(job.runs()).isEqualTo(2);
    }

    @Test
    void aRefusedConnectionFreesTheKey() {
        Call call = job.at(gateway, "/down").json("{}");
        assertNothingWasSent(call.send());
        try (Backend back = new Backend(DOWN)) {
            assertThat(call.send().text()).isEqualTo("1:{}");
            assertThat(back.lastOf(job)).isNotNull();
        }
    }

    @Test
    void aFailedHandshakeFreesTheKey() throws IOException {
        try (ServerSocket server = new ServerSocket(NO_TLS, 0, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < 2; i++) {
                CompletableFuture<Reply> reply = job.at(gateway, "/tls").start();
                server.setSoTimeout(30_000);
                server.accept().close();
                assertNothingWasSent(reply.join());
            }
        }
    }

    @Test
    void aRuleForHandlersRefusesOnlyARouteThatLacksTheFilter() {
        assertThat(job.at(gateway, "/bare").send().status()).isEqualTo(500);
        assertThat(job.runs()).isZero();
        assertThat(job.at(gateway, "/shop/orders").send().status()).isEqualTo(201);
    }

    @Test
    void aServiceWithNoInstanceFreesTheKey() {
        assertNothingWasSent(job.at(gateway, "/unlisted").send());
        assertNothingWasSent(job.at(gateway, "/unlisted").send());
    }

    @Test
    void aFullPoolFreesTheKey() {
        Job other = Job.create();
        CompletableFuture<Reply> holder = other.begin(other.at(gateway, "/pay"), "");
        assertNothingWasSent(job.at(gateway, "/pay").send());
        other.open();
        holder.join();
        assertThat(job.at(gateway, "/pay").send().text()).isEqualTo("1:");
    }

    private static void assertNothingWasSent(Reply reply) {
        assertThat(reply.outcome()).isEqualTo("503 upstream_unavailable");
        assertThat(reply.text()).contains("\"retryable\":true");
        assertThat(reply.header("Retry-After")).isEqualTo("1");
    }
}
