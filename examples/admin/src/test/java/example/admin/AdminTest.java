package example.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AdminTest {
    @AutoClose
    static final RedisProcess redis = RedisProcess.installed();

    @AutoClose
    static final App admin = App.start(
            AdminApplication.class, "spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + redis.port);

    private static int code(Call call) {
        Reply reply = call.send();
        assertThat(reply.status()).isEqualTo(200);
        return reply.json().get("code").asInt();
    }

    @Test
    void aFailedEnvelopeFreesTheTokenAndRefusalsArriveAsEnvelopes() {
        String token = admin.post("/stock/token")
                .header("User", "one")
                .send()
                .json()
                .get("msg")
                .asString();
        Call take = admin.post("/stock/take?amount=500&token=" + token);
        assertThat(code(take.header("User", "two"))).isEqualTo(400);
        assertThat(code(take.header("User", "one"))).isEqualTo(500);

        Call add = admin.post("/stock/add").newKey().json("500");
        assertThat(List.of(add.outcome(), add.outcome()))
                .as("annotated on the interface")
                .containsExactly("200", "200 replay");

        assertThat(code(take.header("User", "one"))).isEqualTo(200);
        assertThat(take.header("User", "one").outcome()).isEqualTo("200 replay");
    }

    @Test
    void theSameUsersSameRequestIsDebouncedWithNoKey() {
        Call count = admin.post("/stock/count?shelf=a").header("User", "one");
        assertThat(Together.run(16, i -> code(count))).containsOnlyOnce(200).containsOnly(200, 409);
        assertThat(count.send().json().get("msg").asString()).isEqualTo("不允许重复提交，请稍候再试");
        assertThat(code(admin.post("/stock/count?shelf=a").header("User", "two")))
                .isEqualTo(200);
        assertThat(code(admin.post("/stock/count?shelf=b").header("User", "one")))
                .isEqualTo(200);
        Call failing = admin.post("/stock/count?shelf=");
        assertThat(List.of(code(failing), code(failing))).containsOnly(500);
        await().until(() -> code(count) == 200);
    }
}
