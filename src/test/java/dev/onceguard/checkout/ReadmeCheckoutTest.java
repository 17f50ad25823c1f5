package dev.onceguard.checkout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The orders are in PostgreSQL, wherever the records are. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"redis", "jdbc"})
class ReadmeCheckoutTest {
    private static KeyedStandIn provider;
    private static Database database;
    private static RedisProcess redis;
    private static AppProcess app;

    @Parameter
    String store;

    private final String item = UUID.randomUUID().toString();

    @BeforeParameterizedClassInvocation
    static void start(String store) {
        provider = new KeyedStandIn();
        database = new Database("postgresql");
        database.sql()
                .sql("CREATE TABLE orders (id TEXT PRIMARY KEY, item VARCHAR(36), payment TEXT)")
                .update();
        redis = new RedisProcess();
        app = AppProcess.of(
                        ReadmeApp.class,
                        database.with(
                                "onceguard.store=" + store,
                                redis.property(),
                                provider.property(),
                                "onceguard.lease=2s",
                                "onceguard.status-path=/status"))
                .ready();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
        redis.close();
        database.close();
        provider.close();
    }

    private Call pay(String what, String card) {
        return app.post("/checkout").key(item).json("{\"item\":\"" + what + "\",\"card\":\"" + card + "\"}");
    }

    private void awaitState(String method, String state) {
        await().until(
                        () -> Call.to(app.port(), method, "/status/checkout")
                                .key(item)
                                .send()
                                .text(),
                        told -> told.contains(state));
    }

    private void assertPaymentsAndOrders(long count) {
        assertThat(List.of(
                        provider.paymentsFor(item), database.count("SELECT COUNT(*) FROM orders WHERE item = ?", item)))
                .containsOnly(count);
    }

    @Test
    void paid() {
        assertThat(List.of(pay(item, "good").outcome(), pay(item, "good").outcome()))
                .containsExactly("200", "200 replay");
        assertPaymentsAndOrders(1);
    }

    @Test
    void declinedAndThenPaidWithAnotherCard() {
        assertThat(pay(item, "declined").outcome()).isEqualTo("402");
        assertPaymentsAndOrders(0);

        assertThat(pay(item, "good").outcome()).isEqualTo("200");
        assertPaymentsAndOrders(1);
    }

    @Test
    void timedOutAndRetried() {
        assertThat(pay(item, "slow").outcome()).isEqualTo("409 in_progress");

        assertThat(pay(item, "slow").onceEnded().status()).isEqualTo(200);
        assertPaymentsAndOrders(1);
    }

    @Test
    void timedOutAndCancelled() {
        provider.stalled.add(item);
        assertThat(pay(item, "slow").outcome()).isEqualTo("409 in_progress");

        awaitState("DELETE", "undoing");
        provider.stalled.remove(item);
        awaitState("GET", "cancelled");

        assertPaymentsAndOrders(0);
    }

    @Test
    void leftBeforeItsConfirmation() {
        assertThat(pay(item, "secure").send().header("Idempotent-Pending")).isEqualTo("true");

        provider.unconfirmed.clear();

        awaitState("GET", "done");
        assertPaymentsAndOrders(1);
    }

    @Test
    void refundedWhenItsOrderCannotBeSaved() {
        String tooLong = item + item;
        assertThat(pay(tooLong, "good").outcome()).isEqualTo("409 in_progress");
        assertThat(provider.paymentsFor(tooLong)).isOne();

        awaitState("DELETE", "cancelled");

        assertThat(provider.paymentsFor(tooLong)).isZero();
    }

    @Test
    void killedAfterItsCharge() {
        CompletableFuture<Reply> reply = pay(item, "slow").start();
        await().until(() -> provider.paymentsFor(item) == 1);

        app.kill();
        assertThat(reply).failsWithin(Duration.ofSeconds(30));
        app.start();
        app.ready();

        awaitState("GET", "done");
        assertPaymentsAndOrders(1);
    }
}
