package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.autoconfigure.OnceguardProperties;
import dev.onceguard.engine.Engine;
import dev.onceguard.store.Store;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
class RedisFinishingTest extends OperatorContract {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    @AutoClose
    private final FaultProxy proxy = new FaultProxy(redis.port);

    @Override
    String[] store() {
        return new String[] {"spring.data.redis.url=redis://127.0.0.1:" + proxy.port(), "onceguard.store-timeout=4s"};
    }

    private long hints() {
        String key = app.bean(OnceguardProperties.class).keyPrefix() + "due3";
        return redis.ask(client -> client.zrange(key, 0, -1)).stream()
                .filter(hint -> hint.endsWith(stored("checkout").id().name()))
                .count();
    }

    @Test
    void anOperationLeavesNoHintBehindAndNeitherDoesAReplay() {
        shop.next("charge", "decline").next("save", "busy");
        assertThat(List.of(pay("checkout").outcome(), pay("checkout").outcome()))
                .containsExactly("402", IN_PROGRESS);
        await().until(() -> hints() == 1);

        assertThat(List.of(pay("checkout").outcome(), pay("checkout").outcome()))
                .containsExactly("201", "201 replay");

        await().until(() -> hints() == 0);
    }

    @Test
    void aHintWithNoJournalIsRemovedOnlyAtASecondLook() {
        String key = app.bean(OnceguardProperties.class).keyPrefix() + "due3";
        String hint = UUID.randomUUID() + stored("checkout").id().name();
        for (double score : new double[] {1, 1.5}) {
            redis.ask(client -> client.zadd(key, score, hint));

            List<Store.Due> due = app.bean(Engine.class).store.await(store -> store.due(0, 1));

            assertThat(due).isEmpty();
            assertThat(hints()).isEqualTo(score == 1 ? 1 : 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"charge", "ship"})
    void onceAnEffectMayStandAFailureOfTheStoreIsInProgress(String step) {
        shop.next(step, "pause");
        CompletableFuture<Reply> first = pause(pay("checkout"));
        proxy.dropReplies = true;
        shop.job.open();
        try {
            assertThat(first.join().outcome()).isEqualTo(IN_PROGRESS);
        } finally {
            proxy.cut();
        }

        await().until(pay("checkout")::outcome, outcome -> outcome.startsWith("201"));
        assertThat(shop.calls).containsExactly("reserve", "charge", "save", "ship");
        assertThat(stored("checkout").listed()).isEmpty();
    }

    @Test
    void startUpNamesThePermissionThatIsMissing() {
        redis.ask(client -> client.aclSetUser("narrow", "on", ">secret", "~*", "+@all", "-zrem"));

        assertThatThrownBy(() -> ShopApp.start(
                        new String[] {"spring.data.redis.url=redis://narrow:secret@127.0.0.1:" + redis.port},
                        "onceguard.store-timeout=20s"))
                .hasMessageContaining("+zrem");
    }
}
