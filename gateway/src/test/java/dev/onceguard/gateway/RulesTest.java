package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.engine.Engine;
import dev.onceguard.record.Found;
import dev.onceguard.record.RecordState;
import dev.onceguard.store.RecordId;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cloud.gateway.config.HttpClientCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.util.StringUtils;

/** Rules with hosts and backends of their own. */
class RulesTest {
    @AutoClose
    static final Backend usual = new Backend();

    @AutoClose
    static final Backend other = new Backend();

    @AutoClose
    static final App gateway = Gateways.before(
            usual,
            "onceguard.routes[0].type=shop",
            "onceguard.routes[0].hosts=*.Shop.test",
            "onceguard.routes[0].paths=/**",
            "onceguard.routes[0].exclude=/pay",
            "onceguard.status-path=/status",
            "onceguard.routes[0].upstream=" + Gateways.address(other.port()),
            "onceguard.routes[1].paths=/orders/*,/pay,/büro",
            "onceguard.routes[1].credentials=Cookie:session",
            "onceguard.routes[2].paths=/tip",
            "onceguard.routes[3].hosts=gifts.test",
            "onceguard.routes[3].type=gift",
            "onceguard.routes[3].paths=/gift/**",
            "onceguard.routes[3].exclude=/gift/free",
            "onceguard.routes[4].paths=/slash/**",
            "onceguard.routes[4].exclude=/slash/b",
            "onceguard.routes[4].upstream=HTTP://127.0.0.1:" + usual.port() + "/",
            "onceguard.routes[5].paths=/slash/b",
            "onceguard.routes[6].type=ticket",
            "onceguard.routes[6].hosts=tickets.test",
            "onceguard.routes[6].paths=/ticket",
            "onceguard.routes[6].token=true",
            "onceguard.routes[7].type=like",
            "onceguard.routes[7].hosts=likes.test",
            "onceguard.routes[7].paths=/like",
            "onceguard.routes[7].debounce=1h",
            "onceguard.routes[8].hosts=admin.test",
            "onceguard.routes[8].paths=/gift/uploads/**",
            "onceguard.routes[8].exclude=/gift/uploads/large");

    private final Job job = Job.create();

    private String status(String methodAndTarget, String host) throws IOException {
        try (Wire wire = new Wire(gateway)) {
            return wire.write(methodAndTarget + " HTTP/1.1\r\nHost: " + host + "\r\nJob: " + job.id + "\r\n\r\n")
                    .readHead()
                    .substring(9, 12);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"eu.shop.test", "EU.SHOP.TEST:8084", "eu.shop.test."})
    void aHostHasItsOwnBackendForEveryMethodAndItsOwnRule(String host) throws IOException {
        assertThat(List.of(status("POST /any", host), status("GET /any", host))).containsExactly("400", "201");
        assertThat(other.lastOf(job)).isNotNull();
        assertThat(usual.lastOf(job)).isNull();
    }

    @Test
    void anyOtherHostGoesToTheUsualBackend() throws IOException {
        assertThat(status("POST http://other.test/any", "eu.shop.test")).isEqualTo("201");
        assertThat(usual.lastOf(job).target()).isEqualTo("/any");
        assertThat(usual.lastOf(job).headers().get("Host")).containsExactly("other.test");
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://eu.shop.test/any", "HTTPS://ann@EU.shop.test:8443/any", "http://eu.shop.test"})
    void aHostInTheTargetCountsBeforeTheHeader(String target) throws IOException {
        assertThat(status("POST " + target, "other.test")).isEqualTo("400");
    }

    @ParameterizedTest
    @CsvSource({
        "/pay.json, 201 replay",
        "/pay.tar.gz/, 201 replay",
        "/pay%20, 201 replay",
        "/index.php/pay, 201 replay",
        "/shop/app.fcgi/orders/7.xml, 201 replay",
        "/orders/index.php/7, 201 replay",
        "/gift, 201 replay",
        "/gift.json, 201 replay",
        "/gift/free, 201",
        "/payout, 201",
        "/old/pay, 201"
    })
    void whatMayBeAGuardedRouteIsGuardedIfItHasAKey(String target, String repeat) throws IOException {
        Call call = job.at(gateway, target);

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("201", repeat);
        assertThat(status("POST " + target, "a")).isEqualTo("201");
    }

    @ParameterizedTest
    @CsvSource({
        "/ticket.json?token=ticket:0123456789abcdef0123456789abcdef, tickets.test, false, 400 400",
        "/ticket.json, tickets.test, false, 201 201",
        "/ticket, other.test, true, 201 201",
        "/like.json, likes.test, false, 201 409",
        "/like, other.test, true, 201 201",
        "/gift/uploads/large, admin.test, true, 201 201"
    })
    void tokensAndDebouncingFollowOtherPathsButNotOtherHosts(String target, String host, boolean keyed, String statuses)
            throws IOException {
        String lines = host + (keyed ? "\r\nIdempotency-Key: " + job.id : "");

        assertThat(status("POST " + target, lines) + " " + status("POST " + target, lines))
                .isEqualTo(statuses);
        assertThat(job.runs()).isEqualTo(StringUtils.countOccurrencesOf(statuses, "201"));
    }

    @Test
    void aBackendIsOneHoweverItsAddressIsSpelt() throws IOException {
        assertThat(List.of(status("POST /slash/a", "a"), status("POST /slash/b", "a")))
                .containsOnly("400");
    }

    /** No name server knows the host, so the client is told its address. */
    static class Loopback {
        @Bean
        HttpClientCustomizer names() {
            return client -> client.resolver(
                    names -> names.hostsFileEntriesResolver((host, types) -> InetAddress.getLoopbackAddress()));
        }
    }

    @Test
    void aBackendsHostMayHaveAnUnderscore() {
        try (App named = Gateways.before(
                usual,
                "spring.main.sources=" + Gateways.SharedEventLoops.class.getName() + "," + Loopback.class.getName(),
                "onceguard.upstream=http://my_shop:" + usual.port())) {
            assertThat(job.at(named, "/orders").outcome()).isEqualTo("201");
        }
    }

    @Test
    void aRetryWithTheCookieOfTheLoginThatItWasSentToIsNotToldThatItIsDone() {
        String key = UUID.randomUUID().toString();
        Call pay = job.withoutKey(gateway, "/pay").key(key);
        assertThat(pay.header("Status", "302").outcome()).isEqualTo("302");

        assertThat(Stream.of(pay, gateway.get("/status/gateway").key(key))
                        .map(call -> call.header("Cookie", "session=ann").outcome()))
                .containsOnly("409 outcome_unknown");
    }

    @Test
    void anUploadWithAnUnquotedBoundaryIsTheSameUnderAnother() {
        assertThat(Stream.of("----=_Part_1", "----=_Part_2").map(boundary -> job.at(gateway, "/pay")
                        .body(
                                "multipart/form-data; boundary=" + boundary,
                                "--%s\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--%<s--\r\n"
                                        .formatted(boundary))
                        .outcome()))
                .containsExactly("201", "201 replay");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/pay?q=100%",
                "/a\\..\\pay",
                "/pay\\",
                "/{a}/../pay",
                "/%/../pay",
                "/pay#x",
                "/b\u00c3\u00bcro",
                "/orders/a\\..\\..\\b",
                "/\\host/pay",
                "//host/pay",
                "http://a/pay",
                "/p\u0001ay",
                "pay"
            })
    void noSpellingSlipsPastARule(String target) throws IOException {
        assertThat(status("POST " + target, "a")).isEqualTo("400");
        assertThat(job.runs()).isZero();
    }

    @Test
    void aFragmentIsNotSent() throws IOException {
        status("POST /a#/../pay", "a");
        assertThat(usual.lastOf(job).target()).isEqualTo("/a");
    }

    @Test
    void aRuleWithNoTypeKeepsTheKeysOfAGatewayWithNoRules() {
        job.at(gateway, "/pay").send();
        Found found = gateway.bean(Engine.class).settlements.find(RecordId.ofKey("gateway", "", job.id));
        assertThat(found.state()).isEqualTo(RecordState.DONE);
    }

    @Test
    void oneCookieCanStandForTheUser() {
        Call pay = job.at(gateway, "/pay");
        assertThat(Stream.of("a=1; session=ann", "session=ann;a=2; b=3", "a=1; session=bob", "a=1; mysession=ann")
                        .map(cookies -> pay.header("Cookie", cookies).outcome()))
                .containsExactly("201", "201 replay", "409 duplicate", "409 duplicate");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        onceguard.store=jdbc | onceguard.store=redis or onceguard.store=memory
        onceguard.trusted-proxies=10.* | such as 127.0.0.1 or 10.0.0.0/8
        onceguard.url-size=10 | from 1KB
        onceguard.routes[0].upstream=localhost:1 | routes[0].upstream cannot take effect
        onceguard.routes[0].hosts=a.test:80 | no scheme or port
        onceguard.routes[0].hosts=a onceguard.routes[0].upstream=http://a onceguard.routes[1].paths=/b | a type of its own
        $.routes[0].id=a $.routes[0].uri=http://a $.routes[0].predicates[0]=Path=/a | would escape the guard
        """)
    void startUpRefusesWhatCannotWork(String properties, String words) {
        String[] all = ("logging.level.root=OFF onceguard.routes[0].paths=/** " + properties)
                .replace("$", "spring.cloud.gateway.server.webflux")
                .split(" ");
        assertThatThrownBy(() -> Gateways.before(usual, all)).hasStackTraceContaining(words);
    }

    @Test
    void whatARuleExcludesIsNotTakenByAnotherBackendsRule() throws IOException {
        assertThat(status("POST /pay", "eu.shop.test")).isEqualTo("201");
        assertThat(other.lastOf(job)).isNotNull();
    }

    @Test
    void theStatusShowsAnAnswerUnderAnyRuleOfItsType() {
        job.at(gateway, "/tip").header("Authorization", "ann").send();
        Call ask = gateway.get("/status/gateway").key(job.id);
        assertThat(ask.header("Authorization", "ann").send().text()).contains("201");
        assertThat(ask.header("Authorization", "bob").send().text()).doesNotContain("201");
    }
}
