package dev.onceguard.service;

import static dev.onceguard.service.TokenService.issue;
import static dev.onceguard.service.TokenService.spend;
import static dev.onceguard.service.TokenService.unissued;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.RefusalCode;
import dev.onceguard.SpentToken;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;
import tools.jackson.databind.JsonNode;

class TokenServiceTest {
    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    @AutoClose
    static final App other = App.start(
            OnceguardApplication.class,
            SharedRedis.property(),
            "onceguard.business-types=refund",
            "onceguard.limits.tokens-per-second=5");

    @Test
    void aTokenIsStoredForFiveMinutesAndPassesOnce() {
        Reply issued =
                service.get("/idempotent/generatorToken?businessType=pay_order").send();
        String token = issued.json().get("token").asString();
        assertThat(issued.text()).matches("\\{\"token\":\"pay_order:[0-9a-f]{32}\"}");
        assertThat(SharedRedis.<String>ask(redis -> redis.get("idempotent:" + token)))
                .isEqualTo("HI");
        assertThat(SharedRedis.<Long>ask(redis -> redis.ttl("idempotent:" + token)))
                .isBetween(280L, 300L);

        Reply first = spend(service, token).send();
        Reply second = spend(service, token).send();

        assertThat(first.text()).isEqualTo("success");
        assertThat(first.header("Content-Type")).startsWith("text/plain");
        assertThat(second.outcome()).isEqualTo("409 duplicate");
        assertThat(SharedRedis.<Boolean>ask(redis -> redis.exists("idempotent:" + token)))
                .isFalse();
        assertThat(List.of(issued, first, second)).allMatch(reply -> "no-store".equals(reply.header("Cache-Control")));
    }

    @Test
    void twoInstancesLetExactlyOneOfSixteenRacersThrough() {
        for (int round = 0; round < 100; round++) {
            String token = issue(service);
            assertThat(Together.run(
                            16, i -> spend(i % 2 == 0 ? service : other, token).outcome()))
                    .containsOnlyOnce("200")
                    .containsOnly("200", "409 duplicate");
        }
    }

    @Test
    void aFailurePutsTheTokenBackOnce() {
        String token = issue(service);
        assertThat(spend(service, token + "&fail=true").outcome()).isEqualTo("500");
        assertThat(spend(other, token).outcome()).isEqualTo("200");
        assertThat(spend(service, token + "&fail=true").outcome()).isEqualTo("409 duplicate");
        assertThat(spend(service, token).outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void anOldOrMadeUpReceiptUndoesNothing() {
        TokenGenerator tokens = service.bean(TokenGenerator.class);
        String token = issue(service);
        SpentToken old = tokens.checkAndDeleteToken(token);
        tokens.resetToken(old);
        assertThat(spend(service, token).outcome()).isEqualTo("200");
        String forged = unissued();

        tokens.resetToken(old);
        tokens.resetToken(new SpentToken(forged, UUID.randomUUID()));

        assertThat(spend(service, token).outcome()).isEqualTo("409 duplicate");
        assertThat(spend(service, forged).outcome()).isEqualTo("400 token_invalid");
    }

    @Test
    void failingWithAForgedTokenMintsNothing() {
        String forged = unissued();
        assertThat(spend(service, forged + "&fail=true").outcome()).isEqualTo("400 token_invalid");
        assertThat(spend(service, forged).outcome()).isEqualTo("400 token_invalid");
        assertThat(SharedRedis.<Set<String>>ask(redis -> redis.keys("*" + forged + "*")))
                .isEmpty();
    }

    @Test
    void anExpiredTokenIsInvalid() {
        String token = service.bean(TokenGenerator.class)
                .generatorToken("create_order", Duration.ofMillis(50))
                .token();
        await().until(() -> !SharedRedis.<Boolean>ask(redis -> redis.exists("idempotent:" + token)));
        assertThat(spend(service, token).outcome()).isEqualTo("400 token_invalid");
    }

    @Test
    void aTokenOfAnotherTypeIsInvalidAndStaysUnspent() {
        String token = issue(service);
        assertThatThrownBy(() -> service.bean(TokenGenerator.class).checkAndDeleteToken(token, "pay_order"))
                .hasFieldOrPropertyWithValue("code", RefusalCode.TOKEN_INVALID);
        assertThat(spend(service, token).outcome()).isEqualTo("200");
    }

    @Test
    void aTokenThatAnotherSystemWrotePasses() {
        String token = unissued();
        SharedRedis.ask(redis ->
                redis.set("idempotent:" + token, "HI", SetParams.setParams().ex(300)));
        assertThat(spend(service, token).outcome()).isEqualTo("200");
    }

    @Test
    void anEmptiedScriptCacheGoesUnnoticed() {
        SharedRedis.ask(Jedis::scriptFlush);
        String token = issue(service);
        assertThat(spend(service, token + "&fail=true").outcome()).isEqualTo("500");
        assertThat(spend(service, token).outcome()).isEqualTo("200");
    }

    @Test
    void aTokenTravelsInEitherHeaderInAnySpelling() {
        Call call = service.get("/idempotent/testInterface?workMillis=0");
        assertThat(call.header("token", issue(service)).outcome()).isEqualTo("200");
        assertThat(call.key('"' + issue(service) + '"').outcome()).isEqualTo("200");
        String token = issue(service);
        assertThat(spend(service, token).key(issue(service)).outcome()).isEqualTo("400 key_invalid");
        assertThat(spend(service, token).key(token.replace(":", "%3A")).outcome())
                .isEqualTo("200");
    }

    @Test
    void configurationAddsTypesAndLimitsTheRate() {
        Call call = other.get("/idempotent/generatorToken?businessType=refund");
        assertThat(call.outcome()).isEqualTo("200");
        Reply refused = await().pollInterval(Duration.ofMillis(1)).until(call::send, reply -> reply.status() != 200);
        assertThat(refused.outcome()).isEqualTo("429 too_many_tokens");
        assertThat(refused.json().get("retryable").asBoolean()).isTrue();
        await().until(call::outcome, "200"::equals);
    }

    @ParameterizedTest
    @CsvSource({
        "testInterface, 400 key_missing, Token不能为空",
        "testInterface?token=, 400 key_missing, Token不能为空",
        "testInterface?token=%7Bx%7D%0D%0A, 400 key_invalid, 格式错误",
        "testInterface?token=create_order:00000000000000000000000000000000, 400 token_invalid, 请先生成token",
        "testInterface?token=SPENT, 409 duplicate, 请勿重复提交",
        "generatorToken, 400 business_type_unknown, 业务类型错误",
        "generatorToken?businessType=refund, 400 business_type_unknown, 业务类型错误"
    })
    void aRefusalHasItsCodeInEnglishAndChinese(String path, String outcome, String chinese) {
        String spent = issue(service);
        spend(service, spent).send();
        Call call = service.get("/idempotent/" + path.replace("SPENT", spent));

        Reply english = call.header("Accept-Language", "en-GB,zh;q=0.5").send();
        Reply translated = call.header("Accept-Language", "zh-CN,en;q=0.5").send();

        assertThat(List.of(english.outcome(), translated.outcome())).containsOnly(outcome);
        assertThat(english.json().get("detail").asString()).matches("\\p{ASCII}+");
        assertThat(english.json().get("retryable").asBoolean()).isFalse();
        assertThat(translated.json().get("detail").asString()).contains(chinese);
    }

    @ParameterizedTest
    @CsvSource({
        "testInterface?workMillis=soon, workMillis",
        "testInterface?workMillis=-1, workMillis",
        "testInterface?workMillis=10001, workMillis",
        "testInterface?fail=maybe, fail",
        "testInterface2?tokens=0, tokens",
        "testInterface2?tokens=99999999999999999999, tokens",
        "testInterface2?requests=10001, requests",
        "testInterface2?tokens=11, requests",
        "testInterface2?threads=129, threads",
        "testInterface2?tokens=1000&requests=1000, workMillis"
    })
    void aBadParameterIsNamedAndSpendsNothing(String path, String parameter) {
        String token = issue(service);
        Reply reply = service.get("/idempotent/" + path).key(token).send();
        assertThat(reply.outcome()).isEqualTo("400 parameter_invalid");
        assertThat(reply.json().get("detail").asString()).startsWith(parameter + " ");
        assertThat(spend(service, token).outcome()).isEqualTo("200");
    }

    @Test
    void aQueryThatIsNoTextIsABadRequest() {
        assertThat(spend(service, "%FF%FE").send().status()).isEqualTo(400);
    }

    @Test
    void theLoadTestRunsEachTokenOnce() {
        JsonNode report =
                service.get("/idempotent/testInterface2?workMillis=5").send().json();
        assertThat(Stream.of("tokens", "requests", "executed", "rejected", "duplicateExecutions")
                        .map(name -> report.get(name).asInt()))
                .containsExactly(4, 10, 4, 6, 0);
        assertThat(report.get("elapsedMillis").asInt()).isGreaterThanOrEqualTo(5);
    }

    @Test
    void oneLoadTestRunsAtATime() {
        assertThat(Together.run(
                        2, i -> service.get("/idempotent/testInterface2").outcome()))
                .containsExactlyInAnyOrder("200", "409 in_progress");
    }
}
