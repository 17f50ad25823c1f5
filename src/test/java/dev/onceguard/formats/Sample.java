package dev.onceguard.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.formats.Work.Cart;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.net.URLEncoder;
import java.util.List;
import java.util.stream.Stream;
import lombok.With;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One request of the caller "ann", which has left its key in some state.
 *
 * @param type its business type, which is its path too
 * @param derivedKey the one with which it placed an order as the samples were written, or empty
 */
@With
record Sample(String name, String type, String key, Cart cart, String derivedKey) {
    static Sample of(String name, String type) {
        return new Sample(name, type, name, new Cart("tea", 0, 0), "");
    }

    Call at(Server app) {
        return at(app, "ann", "none");
    }

    Call at(Server app, String caller, String script) {
        return app.post("/" + type)
                .key(key)
                .header("User", caller)
                .header("Sample", name)
                .header("Script", script)
                .json(JsonMapper.shared().writeValueAsString(cart));
    }

    /** Another request with the same key. */
    Sample changed() {
        return withCart(new Cart("coffee", 0, 0));
    }

    /** The method is GET to ask, or DELETE to cancel. */
    Reply status(Server app, String method) {
        return Call.to(app.port(), method, "/status/" + type)
                .key(key)
                .header("User", "ann")
                .send();
    }

    List<String> effectsAt(Server app) {
        return app.get("/effects")
                .header("Sample", name)
                .send()
                .json()
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    /** What an operator sees of it. */
    JsonNode entry(Server app) {
        return app.get("/actuator/onceguard?type=" + type + "&key=" + URLEncoder.encode(key, UTF_8)
                        + (type.equals("desk") ? "" : "&caller=ann"))
                .send()
                .json();
    }

    /** What an operator sees of one of its steps. */
    JsonNode step(Server app, String step) {
        return app.get("/actuator/onceguard?caller=ann&type=" + type + "&key=" + URLEncoder.encode(key, UTF_8)
                        + "&step=" + step)
                .send()
                .json();
    }

    /** The entries of both of the operator's lists. */
    static List<JsonNode> listed(Server app) {
        JsonNode page = app.get("/actuator/onceguard?limit=1000").send().json();
        assertThat(page.propertyNames()).contains("inDoubt").doesNotContain("next", "partial");
        return Stream.of("inDoubt", "unfinished")
                .flatMap(list -> page.path(list).valueStream())
                .toList();
    }

    /** A result is a step's text, or null. */
    static void settle(Server app, JsonNode entry, String resolution, String result) {
        Reply reply = app.post("/actuator/onceguard/" + entry.path("id").asString())
                .json("{\"resolution\":\"" + resolution + "\""
                        + (result == null ? "" : ",\"result\":\"\\\"" + result + "\\\"\"") + "}")
                .send();
        assertThat(reply.status()).as(() -> entry + " " + reply.text()).isEqualTo(200);
    }
}
