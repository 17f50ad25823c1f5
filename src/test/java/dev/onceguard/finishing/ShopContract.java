package dev.onceguard.finishing;

import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** A shop on one store. Its background is off, so that a test says when time passes and when a try is made. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class ShopContract {
    static final String IN_PROGRESS = "409 in_progress";
    static final List<String> ALL_FOUR = List.of("charge", "reserve", "save", "ship");

    @AutoClose
    App app;

    Shop shop;

    abstract String[] store();

    @BeforeAll
    void start() {
        app = ShopApp.start(store(), "onceguard.finishing.threads=0");
    }

    @BeforeEach
    void newShop() {
        shop = new Shop();
    }

    Call pay(String type) {
        return pay(type, "good");
    }

    Call pay(String type, String card) {
        return app.post("/" + type).key(shop.job.id).json(shop.cart(card));
    }

    StoredOperation stored(String type) {
        return new StoredOperation(app, type, shop.job.id);
    }

    /** Lets that much time pass, and has the background make a try if one is due by then. */
    void after(Duration time, StoredOperation stored) {
        stored.age(time);
        app.bean(Engine.class).resumer.resume(stored.id());
    }

    void background(String type) {
        after(Duration.ofMinutes(5), stored(type));
    }

    /** As an operator, says that the step is done and has that result. */
    String supply(JsonNode step, String text) {
        return app.post(StoredOperation.ENDPOINT + "/" + step.get("id").asString())
                .json("{\"resolution\":\"done\",\"result\":\"\\\"" + text + "\\\"\"}")
                .outcome();
    }

    Call ask(String method, String type) {
        return Call.to(app.port(), method, "/status/" + type).key(shop.job.id);
    }

    /** The status, and the state or the code. */
    static String told(Call call) {
        Reply reply = call.send();
        return reply.status() + " "
                + reply.json().path("state").asString(reply.json().path("code").asString(""));
    }

    /** Returns once the try has paused. */
    CompletableFuture<Reply> pause(Call call) {
        CompletableFuture<Reply> reply = call.start();
        await().pollInterval(Duration.ofMillis(5)).until(() -> shop.job.runs() == 1);
        return reply;
    }
}
