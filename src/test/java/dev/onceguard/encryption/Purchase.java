package dev.onceguard.encryption;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One payment to a route of {@link CardApp}. Its key is its job's id, or a token. */
record Purchase(Server app, String route, Job job, String key) {
    static Purchase of(Server app, String route) {
        Job job = Job.create();
        return new Purchase(
                app,
                route,
                job,
                route.equals("/token") ? app.post("/issue").send().text() : job.id);
    }

    Call call() {
        return with(CardApp.CARD);
    }

    /** Another request under the same key. */
    Call other() {
        return with("5555555555554444");
    }

    private Call with(String card) {
        return job.withoutKey(app, route).key(key).json("{\"card\":\"" + card + "\"}");
    }

    void leaveInDoubt() {
        assertThat(call().header("Script", "timeout").outcome()).isEqualTo("500");
    }

    String derivedKey() {
        return CardApp.DERIVED_KEYS.get(job.id);
    }

    /** Its first entry in the operator's lists. */
    JsonNode listed() {
        JsonNode page = app.get("/actuator/onceguard?limit=1000").send().json();
        return Stream.of("inDoubt", "unfinished")
                .flatMap(list -> page.path(list).valueStream())
                .filter(run -> run.path("key").asString("").equals(key))
                .findFirst()
                .orElseThrow();
    }

    Reply settle(Map<String, String> decision) {
        return settling(decision).send();
    }

    Call settling(Map<String, String> decision) {
        return app.post("/actuator/onceguard/" + listed().get("id").asString())
                .json(JsonMapper.shared().writeValueAsString(decision));
    }
}
