package dev.onceguard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.service.orders.NewOrder;
import dev.onceguard.service.orders.Orders;
import dev.onceguard.testing.App;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.SharedRedis;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** The client and the real service, with a link between them that fails. */
@Tag("full")
class BrokenLinkTest {

    private static final IdempotentRetries RETRIES = IdempotentRetries.withDefaults()
            .withDeadline(Duration.ofMinutes(1))
            .withBackoff(Duration.ofMillis(50), Duration.ofMillis(100));

    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    @AutoClose
    final FaultProxy link = new FaultProxy(service.port());

    private RestClient.RequestBodySpec post(HttpLibrary library, IdempotentRetries retries, String path) {
        return post(library, retries, link.port(), path);
    }

    private static RestClient.RequestBodySpec post(
            HttpLibrary library, IdempotentRetries retries, int port, String path) {
        return RestClient.builder()
                .requestFactory(library.hasty)
                .requestInterceptor(retries)
                .build()
                .post()
                .uri("http://127.0.0.1:" + port + path)
                .contentType(MediaType.APPLICATION_JSON);
    }

    private static String newOrder() {
        return service.bean(Orders.class).create("tea", 1).id();
    }

    private static List<String> charges(String order) {
        return service.bean(JdbcClient.class)
                .sql("SELECT charge_id FROM stand_in_charges WHERE reference = ?")
                .param(order)
                .query(String.class)
                .list();
    }

    /** A fault strikes at its text. "amount" is in the request's body, and halfway through the answer's. */
    static Stream<Arguments> faults() {
        return Stream.of(HttpLibrary.values())
                .flatMap(library -> Stream.of(
                        Arguments.of(library, "lost request", "amount"),
                        Arguments.of(library, "lost answer", "amount"),
                        Arguments.of(library, "cut answer", "amount"),
                        Arguments.of(library, "stalled answer", "amount"),
                        Arguments.of(library, "cut answer", "201"),
                        Arguments.of(library, "cut answer", "Content-Type"),
                        Arguments.of(library, "cut answer", "application/json"),
                        Arguments.of(library, "stalled answer", "Content-Type")));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aPaymentIsChargedOnceAndGetsItsAnswer(HttpLibrary library, String fault, String at) {
        AtomicReference<String> trigger = Map.of(
                        "lost request", link.swallowFrom,
                        "lost answer", link.cutAfter,
                        "cut answer", link.cutReplyAt,
                        "stalled answer", link.stallReplyAt)
                .get(fault);
        trigger.set(at);
        String order = newOrder();

        Orders.Payment payment = post(library, RETRIES, "/orders/" + order + "/payments")
                .body("{\"amount\":1290}")
                .retrieve()
                .body(Orders.Payment.class);

        assertThat(trigger).as("the fault has struck").hasNullValue();
        assertThat(payment.amount()).isEqualTo(1290);
        assertThat(charges(order)).containsExactly(payment.chargeId());
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatWasNeverReachedIsAPlainFailure(HttpLibrary library) {
        assertThatThrownBy(() -> post(library, RETRIES.withDeadline(Duration.ofMillis(120)), Ports.free(), "/orders")
                        .retrieve()
                        .toBodilessEntity())
                .isInstanceOf(ResourceAccessException.class)
                .hasCauseInstanceOf(ConnectException.class);
    }

    @ParameterizedTest
    @EnumSource
    void guardedWorkWhosePlainCallGetsNoAnswerIsHeld(HttpLibrary library) {
        String order = newOrder();
        link.dropReplies = true;
        ThrowingCallable work = () -> service.bean(IdempotencyGuard.class)
                .run(Operation.of("forward", order), Void.class, attempt -> RestClient.builder()
                        .requestFactory(library.hasty)
                        .build()
                        .post()
                        .uri("http://127.0.0.1:" + link.port() + "/orders/" + order + "/payments")
                        .contentType(MediaType.APPLICATION_JSON)
                        .header("Idempotency-Key", IdempotentRetries.newKey())
                        .body("{\"amount\":1290}")
                        .retrieve()
                        .body(Void.class));

        assertThatThrownBy(work).isNotInstanceOf(IdempotencyException.class);
        assertThatThrownBy(work).isInstanceOf(IdempotencyException.class);
        await().untilAsserted(() -> assertThat(charges(order)).hasSize(1));
    }

    @Test
    void theCallersOwnTokenIsKept() {
        String item = UUID.randomUUID().toString();
        link.cutReplyAt.set("quantity");

        Orders.Order order = post(HttpLibrary.JDK, RETRIES, "/orders")
                .header("Idempotency-Key", TokenService.issue(service))
                .body(new NewOrder(item, 2))
                .retrieve()
                .body(Orders.Order.class);

        assertThat(link.cutReplyAt).hasNullValue();
        assertThat(service.bean(JdbcClient.class)
                        .sql("SELECT id FROM orders WHERE item = ?")
                        .param(item)
                        .query(String.class)
                        .list())
                .containsExactly(order.id());
    }

    @Test
    void aLinkThatStaysSilentEndsInUnknownAndItsKeyFetchesTheAnswerLater() {
        String order = newOrder();
        String path = "/orders/" + order + "/payments";
        link.dropReplies = true;

        OutcomeUnknownException unknown = catchThrowableOfType(OutcomeUnknownException.class, () -> post(
                        HttpLibrary.JDK, RETRIES.withDeadline(Duration.ofMillis(500)), path)
                .body("{\"amount\":1290}")
                .retrieve()
                .toBodilessEntity());
        assertThat(unknown).hasMessageNotContaining(unknown.key());
        await().until(() -> !charges(order).isEmpty());

        link.cut();
        Orders.Payment payment = post(HttpLibrary.JDK, RETRIES, path)
                .header("Idempotency-Key", unknown.key())
                .body("{\"amount\":1290}")
                .retrieve()
                .body(Orders.Payment.class);
        assertThat(charges(order)).containsExactly(payment.chargeId());
    }
}
