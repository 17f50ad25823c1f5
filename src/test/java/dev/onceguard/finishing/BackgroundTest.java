package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.steps.Finisher;
import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;

/** The background as it runs by itself, on instances that share a Redis. */
@Tag("full")
@ExtendWith(OutputCaptureExtension.class)
class BackgroundTest {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    /** A later version of the application, which has only the bean method. */
    @EnableAutoConfiguration
    @Import({ShopApp.Till.class, ShopApp.Desk.class})
    static class Worker {}

    private App shop(String... more) {
        return ShopApp.start(
                new String[] {redis.property()},
                Stream.concat(Stream.of("onceguard.key-prefix=shop:"), Stream.of(more))
                        .toArray(String[]::new));
    }

    @Test
    void anInstanceFinishesWhatItHasTheMethodForAndLeavesTheRestToAnother(CapturedOutput log) {
        List<Shop> checkouts;
        Shop desk = new Shop().next("save", "busy");
        try (App front = shop("onceguard.finishing.threads=0")) {
            checkouts = Stream.generate(() -> new Shop().abandon(front, "checkout", "busy"))
                    .limit(20)
                    .toList();
            assertThatThrownBy(() -> front.bean(ShopApp.Desk.class).pay(new ShopApp.Cart(desk.job.id, ""), Map.of()))
                    .isInstanceOf(IdempotencyException.class);
        }
        assertThat(log.getAll()).contains("ShopApp.checkout unencrypted");

        try (App worker = App.start(
                Worker.class,
                redis.property(),
                "onceguard.key-prefix=shop:",
                "onceguard.finishing.threads=1",
                "spring.main.web-application-type=none")) {
            await().until(() -> desk.standing().size() == 4);
            assertThat(checkouts).allMatch(shop -> shop.tries.size() == 1);

            try (App back = shop()) {
                await().until(() ->
                        checkouts.stream().allMatch(shop -> shop.standing().size() == 4));
            }
        }
        assertThat(checkouts).allMatch(shop -> shop.tries.size() == 2);
    }

    @Test
    void aShutdownWaitsForTheTryThatIsUnderWay() {
        App app = shop("spring.lifecycle.timeout-per-shutdown-phase=60s");
        Shop shop = new Shop().next("ship", "pause").abandon(app, "checkout", "busy");
        Finisher finisher = app.bean(Finisher.class);
        await().until(() -> shop.job.runs() == 1);

        CompletableFuture<?> closing = Together.inBackground(app::close);
        await().until(() -> !finisher.isRunning());
        assertThat(closing).isNotDone();
        shop.job.open();
        closing.join();

        assertThat(redis.<Long>ask(client -> client.zcard("shop:due3"))).isZero();
        assertThat(shop.standing()).hasSize(4);
    }

    @Test
    void aLateKeyRunsOnlyIfItHasARecord() {
        String late = Keys.madeAgo(Duration.ofHours(25));
        Shop shop = new Shop().next("save", "busy");
        String cart = shop.cart("");
        try (App lenient = shop("onceguard.finishing.threads=0");
                App strict = shop("onceguard.refuse-late-keys=true")) {
            assertThat(Stream.of("/checkout", "/undo")
                            .map(path -> strict.post(path).key(late).json(cart).outcome()))
                    .containsOnly("409 outcome_unknown");
            assertThat(Stream.of(lenient, strict, strict)
                            .map(app -> app.post("/undo").key(late).json(cart).outcome()))
                    .containsExactly("500", "201", "201 replay");
            assertThat(Stream.of(Keys.madeAgo(Duration.ofHours(23)), late.replace("-", ""))
                            .map(key -> strict.post("/undo").key(key).json(cart).outcome()))
                    .containsOnly("201");
        }
    }
}
