package dev.onceguard.engine;

import static dev.onceguard.engine.Cases.await;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.OperationEnded;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import lombok.SneakyThrows;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;
import tools.jackson.databind.JsonNode;

/** One operation: its key, its work, the effects that the work has had, and what clients and operators are told of it. */
final class Order {
    static final class Declined extends RuntimeException {}

    /** Only a step names it, and no operation's undoFor. */
    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class CardDeclined extends RuntimeException {}

    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class Unconfirmed extends RuntimeException {}

    /** The other side has turned the call down, with no effect. */
    static final class Busy extends RuntimeException {}

    /** Enough to move an argument or a result out of its record. */
    static final String LARGE = "x".repeat(1100);

    private static final Map<String, Order> ALL = new ConcurrentHashMap<>();

    final String id = UUID.randomUUID().toString();
    final String type;
    final String key;
    final AtomicInteger tries = new AtomicInteger();

    /** What each argument and each result ends in. */
    volatile String padding = "";

    volatile Function<Steps, String> work;
    volatile boolean listenerFails;
    final List<OperationEnded> events = new CopyOnWriteArrayList<>();

    private final List<String> effects = Collections.synchronizedList(new ArrayList<>());
    private final App observer;

    /** The observer is the instance that issues its token and is asked about it. */
    Order(String type, App observer) {
        this.type = type;
        this.observer = observer;
        key = type.startsWith("token")
                ? observer.bean(TokenGenerator.class).generatorToken(type).token()
                : "order-" + UUID.randomUUID();
        work = type.contains("checkout") || type.equals("steps") ? this::chargeAndSave : steps -> effect("charge");
        ALL.put(id, this);
    }

    static String perform(String id, Steps steps) {
        Order order = ALL.get(id);
        order.tries.incrementAndGet();
        return order.work.apply(steps);
    }

    static Optional<Order> of(OperationEnded event) {
        return ALL.values().stream()
                .filter(order -> order.key.equals(event.key()))
                .findAny();
    }

    static RuntimeException timeout() {
        return new UncheckedIOException(new SocketTimeoutException());
    }

    /** An event may come twice, with the same id. */
    void awaitEvents(OperationEnded.Reason... reasons) {
        await().untilAsserted(() -> assertThat(events.stream().distinct())
                .extracting(OperationEnded::reason)
                .containsExactly(reasons));
    }

    /** As an operator, for one step or else for the whole. */
    void settle(String step, String resolution) {
        await().untilAsserted(() -> {
            JsonNode entry = observer.get(
                            "/actuator/onceguard?type=" + type + "&key=" + key + (step == null ? "" : "&step=" + step))
                    .send()
                    .json();
            assertThat(observer.post("/actuator/onceguard/" + entry.get("id").asString())
                            .json("{\"resolution\":\"" + resolution + "\"}")
                            .outcome())
                    .isEqualTo("200");
        });
    }

    String chargeAndSave(Steps steps) {
        run(steps, "charge");
        return run(steps, "save");
    }

    /** Every result has the order's id in it, as its arguments have. */
    String effect(String name) {
        effects.add(name);
        return result(name);
    }

    String result(String name) {
        return name + " " + id + padding;
    }

    List<String> effects() {
        return List.copyOf(effects);
    }

    /** A step whose provider can be asked at once, so that no doubt about it ends in a second call. */
    Step<String> step(String name) {
        return Step.of(name, String.class)
                .withRetryFor(List.of(Busy.class, Declined.class))
                .withLookup(
                        attempt -> Optional.of(name).filter(effects::contains).map(this::result), Duration.ZERO)
                .withUndo((made, attempt) -> effects.add("undo " + name));
    }

    String run(Steps steps, String name) {
        return run(steps, name, () -> {});
    }

    String run(Steps steps, String name, Runnable beforeItsEffect) {
        return steps.run(step(name), attempt -> {
            beforeItsEffect.run();
            return effect(name);
        });
    }

    /** The first try charges and cannot save. */
    String failOnce(Steps steps) {
        run(steps, "charge");
        return run(steps, "save", () -> {
            if (tries.get() == 1) {
                throw new Busy();
            }
        });
    }

    Call at(App app) {
        return at(app, padding);
    }

    Call at(App app, String note) {
        return app.post("/" + type).key(key).json("{\"order\":\"" + id + "\",\"note\":\"" + note + "\"}");
    }

    Call status(String method) {
        return Call.to(observer.port(), method, "/status/" + type).key(key);
    }

    /** What its client is told: a state, or {@code key_unknown}. */
    String state() {
        JsonNode told = status("GET").send().json();
        return told.path("state").asString(told.path("code").asString(""));
    }

    void awaitState(String state) {
        await().until(this::state, state::equals);
    }

    /** Its entries in both of the operator's lists. */
    List<JsonNode> listed() {
        List<JsonNode> entries = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            JsonNode page = observer.get("/actuator/onceguard?limit=1000&type=" + type + "&cursor=" + cursor)
                    .send()
                    .json();
            page.required("inDoubt").forEach(entries::add);
            page.path("unfinished").forEach(entries::add);
            cursor = page.has("next") ? page.get("next").asString() : null;
        }
        return entries.stream()
                .filter(entry -> entry.path("key").asString("").equals(key))
                .toList();
    }

    /** The states in which it is listed as needing a person. */
    List<String> needsPerson() {
        return listed().stream()
                .filter(entry -> entry.path("needsPerson").asBoolean(false))
                .map(entry -> entry.get("state").asString())
                .toList();
    }

    Reply erase() {
        return observer.post("/actuator/onceguard")
                .json("{\"resolution\":\"erase\",\"type\":\"" + type + "\",\"key\":\"" + key + "\"}")
                .send();
    }

    /** What stands for its record in a call to any store. */
    List<String> names() {
        return type.startsWith("token") ? List.of(key, digest("token", key)) : List.of(digest("key", type, "", key));
    }

    /** As docs/formats.md has it. */
    @SneakyThrows
    static String digest(String... texts) {
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        for (String text : texts) {
            sha.update(ByteBuffer.allocate(4).putInt(text.length()).array());
            sha.update(text.getBytes(UTF_16BE));
        }
        return Base64.getUrlEncoder().withoutPadding().encodeToString(Arrays.copyOf(sha.digest(), 16));
    }
}
