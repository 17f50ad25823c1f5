package dev.onceguard.bench;

import dev.onceguard.Idempotent;
import dev.onceguard.TokenGenerator;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.http.ResponseEntity;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** The same trivial handler, with and without the guard. */
@EnableAutoConfiguration
@RestController
public class BenchApp {
    record NewOrder(
            String customer, String item, int quantity, long amount, String currency, String address, String note) {}

    record Order(
            long id,
            String status,
            String customer,
            String item,
            int quantity,
            long amount,
            String currency,
            String address) {}

    private final AtomicLong ids = new AtomicLong();
    private final LongAdder guardedRuns = new LongAdder();
    private final ObjectProvider<TokenGenerator> tokens;

    private final Supplier<StatefulRedisConnection<String, String>> lettuce;

    BenchApp(ObjectProvider<TokenGenerator> tokens, ObjectProvider<LettuceConnectionFactory> factory) {
        this.tokens = tokens;
        this.lettuce =
                SingletonSupplier.of(() -> ((RedisClient) factory.getObject().getRequiredNativeClient()).connect());
    }

    @PostMapping("/plain")
    ResponseEntity<Order> plain(@RequestBody NewOrder order) {
        long id = ids.incrementAndGet();
        return ResponseEntity.created(URI.create("/orders/" + id))
                .body(new Order(
                        id,
                        "accepted",
                        order.customer(),
                        order.item(),
                        order.quantity(),
                        order.amount(),
                        order.currency(),
                        order.address()));
    }

    /** No guard, only its two round trips: the reference for what a first request can cost on Lettuce. */
    @PostMapping("/bare")
    ResponseEntity<Order> bare(@RequestHeader("Idempotency-Key") String key, @RequestBody NewOrder order) {
        lettuce.get().async().set(key, "running").toCompletableFuture().join();
        ResponseEntity<Order> answer = plain(order);
        lettuce.get().async().set(key, "done").toCompletableFuture().join();
        return answer;
    }

    @Idempotent("order")
    @PostMapping("/guarded")
    ResponseEntity<Order> guarded(@RequestBody NewOrder order) {
        guardedRuns.increment();
        return plain(order);
    }

    @Idempotent(value = "order", token = true)
    @PostMapping("/spend")
    ResponseEntity<Order> spend(@RequestBody NewOrder order) {
        return guarded(order);
    }

    @PostMapping("/issue")
    String issue() {
        return tokens.getObject().generatorToken("order").token();
    }

    @PostMapping("/body/plain")
    int body(@RequestBody List<NewOrder> orders) {
        return orders.size();
    }

    @Idempotent("body")
    @PostMapping("/body/guarded")
    int guardedBody(@RequestBody List<NewOrder> orders) {
        return orders.size();
    }

    @Idempotent("large")
    @PostMapping("/large")
    byte[] large() {
        return new byte[1_000_000];
    }

    @GetMapping("/runs")
    long runs() {
        return guardedRuns.sum();
    }
}
