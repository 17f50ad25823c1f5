package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two parties who send a gateway the same key and request are kept apart. */
class SendersTest {
    private static final String REFUSED = "409 outcome_unknown";

    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final RedisProcess redis = RedisProcess.installed();

    @AutoClose
    static final App gateway = start();

    private final Job job = Job.named("order-" + UUID.randomUUID());

    private static App start(String... more) {
        return Gateways.before(
                backend,
                Stream.concat(
                                Stream.of(
                                        "onceguard.store=redis",
                                        redis.property(),
                                        "onceguard.status-path=/status",
                                        "onceguard.routes[0].paths=/orders",
                                        "onceguard.routes[1].paths=/pay",
                                        "onceguard.routes[1].credentials=Cookie:login"),
                                Stream.of(more))
                        .toArray(String[]::new));
    }

    private String outcome(Server server, String methodAndPath, String host) throws IOException {
        try (Wire wire = new Wire(server)) {
            String head = wire.write(methodAndPath + " HTTP/1.1\r\nHost: " + host + "\r\nJob: " + job.id
                            + "\r\nIdempotency-Key: " + job.id + "\r\nContent-Length: 0\r\n\r\n")
                    .readHead();
            return Reply.outcome(
                    Integer.parseInt(head.substring(9, 12)), wire.readBody(head), head.contains("Idempotent-Replayed"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"X-Auth-Token", "Authorization", "X-Tenant"})
    void anotherSenderGetsNeitherTheAnswerNorTheState(String header) {
        Call order = job.at(gateway, "/orders");
        assertThat(Stream.of("ann", "bob", "ann")
                        .map(who -> order.header(header, who).outcome()))
                .containsExactly("201", REFUSED, "201 replay");
        for (String method : List.of("GET", "DELETE")) {
            Call ask = Call.to(gateway.port(), method, "/status/gateway").key(job.id);
            assertThat(ask.header(header, "bob").outcome()).isEqualTo(REFUSED);
            assertThat(ask.header(header, "ann").send().text()).contains("done");
        }
        assertThat(job.runs()).isOne();
    }

    @Test
    void aRulesOwnCredentialsTakeThePlaceOfTheUsualOnes() {
        Call pay = job.at(gateway, "/pay");
        Call anns = pay.header("Cookie", "login=ann");
        assertThat(List.of(
                        anns.header("X-Captcha-Token", "1"),
                        pay.header("Cookie", "login=bob"),
                        anns.header("X-Captcha-Token", "2")))
                .extracting(Call::outcome)
                .containsExactly("201", REFUSED, "201 replay");
        Call ask = gateway.get("/status/gateway").key(job.id);
        assertThat(ask.header("Cookie", "login=bob").outcome()).isEqualTo(REFUSED);
        assertThat(ask.header("Cookie", "login=ann").send().text()).contains("201");
    }

    @ParameterizedTest
    @CsvSource({
        "north.test, south.test, 409 outcome_unknown, 409 outcome_unknown",
        "north.test, 127.0.0.1, 201 replay, 200",
        "north.test, NORTH.test.:8084, 201 replay, 200",
        "127.0.0.1:8084, 127.0.0.2, 201 replay, 200",
        "127.0.0.1, [::1]:8084, 201 replay, 200"
    })
    void aHostCountsByItsName(String first, String second, String repeat, String status) throws IOException {
        assertThat(outcome(gateway, "POST /orders", first)).isEqualTo("201");
        assertThat(outcome(gateway, "POST /orders", second)).isEqualTo(repeat);
        assertThat(outcome(gateway, "GET /status/gateway", second)).isEqualTo(status);
        assertThat(job.runs()).isOne();
    }

    @Test
    void aGatewayOfAnotherNameGetsNothing() {
        try (App other = start("spring.application.name=billing")) {
            Call order = job.at(gateway, "/orders");
            assertThat(List.of(order, order.at(other.port())))
                    .extracting(Call::outcome)
                    .containsExactly("201", REFUSED);
        }
    }

    @Test
    void aGatewayOfAnotherBackendGetsNothingUnlessAKeyPrefixSaysThatTheyShare() {
        Call order = job.at(gateway, "/orders");
        assertThat(order.outcome()).isEqualTo("201");
        try (Backend another = new Backend()) {
            String upstream = "onceguard.upstream=" + Gateways.address(another.port());
            try (App other = start(upstream)) {
                assertThat(List.of(
                                order.at(other.port()),
                                other.get("/status/gateway").key(job.id)))
                        .extracting(Call::outcome)
                        .containsOnly(REFUSED);
            }
            try (App sharing = start(upstream, "onceguard.key-prefix=idempotent:")) {
                assertThat(order.at(sharing.port()).outcome()).isEqualTo("201 replay");
            }
        }
        assertThat(job.runs()).isOne();
    }

    @Test
    void gatewaysOfOneBackendShareTheirRecordsHoweverItsAddressIsSpelt() {
        try (App other = start("onceguard.upstream=HTTP://127.0.0.1:" + backend.port() + "/")) {
            Call order = job.at(gateway, "/orders");
            assertThat(List.of(order, order.at(other.port())))
                    .extracting(Call::outcome)
                    .containsExactly("201", "201 replay");
        }
    }

    @Test
    void hostsCanHaveKeysOfTheirOwn() throws IOException {
        try (App cured = start("onceguard.caller.headers=Host")) {
            assertThat(List.of(
                            outcome(cured, "POST /orders", "north.test"), outcome(cured, "POST /orders", "south.test")))
                    .containsOnly("201");
        }
    }
}
