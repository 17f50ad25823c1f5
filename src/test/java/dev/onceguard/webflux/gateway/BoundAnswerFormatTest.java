package dev.onceguard.webflux.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.http.routes.RouteSettings;
import dev.onceguard.store.Answer;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpHeaders;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;

/** The answer kind {@code c}, on bytes that were worked out from docs/formats.md. They must never change. */
class BoundAnswerFormatTest {
    /** 201, as JSON, with the body {@code {}}. */
    private static final String RESPONSE = "48" + "00c9" + "0001" + "fe" + "7b7d";

    private static final String ANNS = "63" + "03e66194f1fd2292f3d625542ac52a15" + RESPONSE;
    private static final String NOBODYS = "63" + "7c0e0a2d94b5cc227cd197710937594f" + RESPONSE;
    private static final RouteRule RULE = RouteRule.forEveryKey("gateway");

    private static HttpHeaders credentials(String user) {
        HttpHeaders headers = new HttpHeaders();
        headers.addAll("COOKIE", List.of("a=1", "b=2"));
        headers.add("Authorization", "Bearer " + user);
        return headers;
    }

    private static Answer answer(String hex) {
        return new Answer(HexFormat.of().parseHex(hex));
    }

    private static String stored(HttpHeaders asked, boolean verified) {
        return HexFormat.of()
                .formatHex(
                        answers(RULE, asked, verified).toStore(answer(RESPONSE)).bytes());
    }

    @Test
    void anAnswerIsBoundUnlessItsCallerIsVerified() {
        assertThat(stored(credentials("ann"), false)).isEqualTo(ANNS);
        assertThat(stored(new HttpHeaders(), false)).isEqualTo(NOBODYS);
        assertThat(stored(credentials("ann"), true)).isEqualTo(RESPONSE);
    }

    @Test
    void itsOwnCredentialsOpenIt() throws IOException {
        Replay replay = answers(RULE, credentials("ann"), false).toReplay(answer(ANNS));

        assertThat(replay.head().status()).isEqualTo(201);
        assertThat(replay.head().headers()).containsExactly(Map.entry("Content-Type", "application/json"));
        assertThat(new String(replay.body().readAllBytes(), UTF_8)).isEqualTo("{}");
    }

    @Test
    void otherCredentialsDoNotEvenIfTheyAreVerified() {
        assertDuplicate(ANNS, credentials("bob"), false);
        assertDuplicate(ANNS, credentials("bob"), true);
        assertDuplicate(NOBODYS, credentials("ann"), false);
    }

    @Test
    void anAnswerThatIsNotBoundNeedsAVerifiedCaller() {
        assertDuplicate(RESPONSE, credentials("ann"), false);
    }

    @Test
    void oneThatIsCutShortIsNotReplayed() {
        for (int length = 0; length < ANNS.indexOf("fe7b7d"); length += 2) {
            assertDuplicate(ANNS.substring(0, length), credentials("ann"), false);
        }
    }

    @Test
    void theCallerOfADebouncedRequestEndsInTheSameDigest() {
        RouteRule debounced = RouteRule.configured(
                        new MockEnvironment()
                                .withProperty("onceguard.routes[0].type", "like")
                                .withProperty("onceguard.routes[0].paths", "/like")
                                .withProperty("onceguard.routes[0].debounce", "5s"),
                        RouteSettings::inGateway)
                .get(0);
        assertThat(answers(debounced, credentials("ann"), false).caller("north"))
                .isEqualTo("north,A-ZhlPH9IpLz1iVUKsUqFQ");
        assertThat(answers(debounced, credentials("ann"), true).caller("ann")).isEqualTo("ann");
    }

    private static void assertDuplicate(String stored, HttpHeaders asked, boolean verified) {
        assertThatExceptionOfType(IdempotencyException.class)
                .isThrownBy(() -> answers(RULE, asked, verified).toReplay(answer(stored)))
                .extracting(IdempotencyException::code)
                .isEqualTo(RefusalCode.DUPLICATE);
    }

    private static BackendAnswers answers(RouteRule rule, HttpHeaders asked, boolean verified) {
        return new BackendAnswers(
                rule, MockServerHttpRequest.post("/orders").headers(asked).build(), verified, "");
    }
}
