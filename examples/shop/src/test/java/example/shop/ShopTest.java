package example.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpHeaders;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.util.ClassUtils;

class ShopTest {
    private static final RedisProcess redis = RedisProcess.installed();
    private static final App shop = App.start(
            ShopApplication.class, redis.property(), "management.endpoints.web.exposure.include=health,onceguard");
    private static final String TEA = "{\"item\":\"tea\",\"quantity\":2}";

    private final Call order = shop.post("/api/orders").newKey().json(TEA);

    @AfterAll
    static void stop() {
        shop.close();
        redis.close();
    }

    private static Call as(String user, Call call) {
        return call.header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user, "demo", UTF_8));
    }

    @Test
    void theLibraryBringsNoneOfTheServicesDependencies() {
        assertThat(List.of(
                        "redis.clients.jedis.Jedis",
                        "lombok.Value",
                        "redis.embedded.RedisServer",
                        "dev.onceguard.service.IdempotentController",
                        "org.h2.Driver",
                        "org.springframework.jdbc.core.JdbcTemplate"))
                .noneMatch(name -> ClassUtils.isPresent(name, null));
        assertThat(shop.get("/idempotent/generatorToken").send().status()).isEqualTo(404);
    }

    @Test
    void aRetryGetsTheFirstAnswerAndEachUserTheirOwn() {
        int before = shop.bean(Orders.class).count();
        Reply first = as("buyer", order).send();
        Reply others = as("other", order).send();
        Reply retry = as("buyer", order).send();

        assertThat(List.of(first, others, retry))
                .extracting(Reply::outcome)
                .containsExactly("201", "201", "201 replay");
        assertThat(retry.text()).isEqualTo(first.text()).isNotEqualTo(others.text());
        assertThat(retry.header("Location")).isEqualTo(first.header("Location"));
        assertThat(retry.response().headers().allValues("X-Frame-Options")).containsExactly("DENY");
        assertThat(shop.bean(Orders.class).count()).isEqualTo(before + 2);
    }

    @Test
    void validationComesBeforeTheClaimAndBeforeAReplay() {
        Call invalid = as("buyer", order.json("{\"item\":\"\",\"quantity\":2}"));
        assertThat(List.of(invalid, as("buyer", order), invalid))
                .extracting(Call::outcome)
                .containsExactly("400", "201", "400");
    }

    @Test
    void aTokenIsItsCallersAndSurvivesInvalidInput() {
        String token = com.jayway.jsonpath.JsonPath.read(
                as("buyer", shop.post("/api/checkout/token")).send().text(), "token");
        Call valid = shop.post("/api/checkout?quantity=1").key(token);
        Call invalid = as("buyer", shop.post("/api/checkout?quantity=0").key(token));

        assertThat(List.of(as("other", valid), invalid, as("buyer", valid), invalid, as("buyer", valid)))
                .extracting(Call::outcome)
                .containsExactly("400 token_invalid", "400", "200", "400", "200 replay");
    }

    @Test
    void aUserWhoseRoleIsRevokedGetsNoReplay() {
        InMemoryUserDetailsManager users = shop.bean(InMemoryUserDetailsManager.class);
        users.createUser(User.withUsername("leaver")
                .password("{noop}demo")
                .roles("BUYER")
                .build());
        assertThat(as("leaver", order).outcome()).isEqualTo("201");
        users.updateUser(User.withUsername("leaver")
                .password("{noop}demo")
                .roles("FORMER")
                .build());
        assertThat(List.of(as("leaver", order).outcome(), order.outcome())).containsExactly("403", "401");
    }

    @Test
    void replaysAndRefusalsPassTheCatchAllAndCarryCorsHeaders() {
        as("buyer", order).send();
        Call crossOrigin = as("buyer", order).header("Origin", "https://shop.example");
        List<Reply> replies = List.of(
                crossOrigin.send(), crossOrigin.json(TEA.replace('2', '3')).send());

        assertThat(replies).extracting(Reply::outcome).containsExactly("201 replay", "422 key_reused");
        assertThat(replies)
                .extracting(reply -> reply.header("Access-Control-Allow-Origin"))
                .containsOnly("https://shop.example");
    }

    @Test
    void aPrincipalWithNoStableNameIsAnError() {
        SecurityContextHolder.getContext()
                .setAuthentication(UsernamePasswordAuthenticationToken.authenticated(new Object(), "", List.of()));
        try {
            assertThatThrownBy(() -> shop.bean(TokenGenerator.class).generatorToken("checkout"))
                    .hasMessageContaining("CallerResolver bean");
        } finally {
            SecurityContextHolder.clearContext();
        }
    }

    @Test
    void theOperatorsEndpointAnswers() {
        assertThat(shop.get("/actuator/onceguard").send().text()).isEqualTo("{\"inDoubt\":[]}");
        assertThat(shop.get("/actuator/health").send().text()).contains("UP");
    }
}
