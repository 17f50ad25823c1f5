package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.OperationEnded;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;

/** The background, when providers hang and its index is lost. */
@Tag("full")
class FairnessTest {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    @ParameterizedTest
    @ValueSource(strings = {"redis", "postgresql", "memory"})
    void triesThatHangHoldUpNeitherTheirOwnTypeNorAnother(String store) {
        try (Database database = new Database(store.equals("postgresql") ? store : "h2");
                App app = ShopApp.start(
                        store.equals("postgresql")
                                ? database.with()
                                : new String[] {redis.property(), "onceguard.store=" + store})) {
            List<Shop> hanging = Stream.generate(() -> new Shop().abandon(app, "checkout", "busy", "pause"))
                    .limit(4)
                    .toList();
            await().until(() -> hanging.stream().allMatch(shop -> shop.job.runs() == 1));
            Shop same = new Shop().abandon(app, "checkout", "busy");
            await().until(() -> same.standing().size() == 4);

            List<Shop> many = Stream.generate(() -> new Shop().abandon(app, "checkout", "busy", "pause"))
                    .limit(200)
                    .toList();
            Shop other = new Shop().abandon(app, "typed", "busy");
            await().until(() -> other.standing().size() == 4);

            assertThat(many).as("they have not all had their turn").anyMatch(shop -> shop.job.runs() == 0);
            assertThat(hanging).allMatch(shop -> shop.standing().size() == 2);
            Stream.concat(hanging.stream(), many.stream()).forEach(shop -> shop.job.open());
            await().until(() -> many.stream().allMatch(shop -> shop.standing().size() == 4));
        }
    }

    @Test
    void whatTheIndexHasLostIsFoundAgain() {
        Shop shop;
        try (App front = ShopApp.start(
                new String[] {redis.property()}, "onceguard.key-prefix=shop:", "onceguard.finishing.threads=0")) {
            shop = new Shop().abandon(front, "checkout", "busy");
            new StoredOperation(front, "checkout", shop.job.id).age(Duration.ofMinutes(1));
        }
        assertThat(redis.<Long>ask(client -> client.del("shop:due3"))).isOne();

        try (App back = ShopApp.start(new String[] {redis.property()}, "onceguard.key-prefix=shop:")) {
            await().until(() -> shop.standing().size() == 4);
        }
    }

    @Test
    void aPersonIsCalledOnceForATryThatHangs() {
        List<OperationEnded> events = new CopyOnWriteArrayList<>();
        try (App app = ShopApp.start(new String[] {redis.property()})) {
            app.context().addApplicationListener((ApplicationListener<PayloadApplicationEvent<?>>) event -> {
                if (event.getPayload() instanceof OperationEnded ended) {
                    events.add(ended);
                }
            });
            Shop shop = new Shop().abandon(app, "checkout", "busy", "pause");
            await().until(() -> shop.job.runs() == 1);
            new StoredOperation(app, "checkout", shop.job.id).hang(Duration.ofHours(2));

            await().until(() -> events.size() == 1);
            shop.job.open();
            await().until(() -> events.size() == 2);

            assertThat(events)
                    .map(OperationEnded::reason)
                    .containsExactly(OperationEnded.Reason.NEEDS_PERSON, OperationEnded.Reason.FINISHED);
            assertThat(shop.calls).containsExactly("reserve", "charge", "save", "save", "ship");
        }
    }
}
