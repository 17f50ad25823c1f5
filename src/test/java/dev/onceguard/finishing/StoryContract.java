package dev.onceguard.finishing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What support can learn of a customer's payments, on every store. */
abstract class StoryContract extends StatusContract {
    /** One list, through all of its pages. */
    List<JsonNode> listed(String list, String query) {
        List<JsonNode> all = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            Reply page = app.get(StoredOperation.ENDPOINT + "?" + query + "&cursor=" + cursor)
                    .send();
            assertThat(page.status()).as(page::text).isEqualTo(200);
            page.json().path(list).forEach(all::add);
            cursor = page.json().path("next").asString(null);
        }
        return all;
    }

    /** Each element, as those of its members that it has. */
    static List<String> lines(JsonNode array, String... members) {
        return array.valueStream()
                .map(element -> String.join(
                        " ",
                        List.of(members).stream()
                                .filter(element::has)
                                .map(name -> element.get(name).asString())
                                .toList()))
                .toList();
    }

    JsonNode stories(String type) {
        return app.get(StoredOperation.ENDPOINT + "?ended=true&type=" + type + "&key=" + shop.job.id)
                .send()
                .json()
                .get("ended");
    }

    String erase(String type) {
        return erase(type, "");
    }

    private String erase(String type, String more) {
        return app.post(StoredOperation.ENDPOINT)
                .header("User", "olga")
                .json("{\"resolution\":\"erase\",\"type\":\"" + type + "\",\"key\":\"" + shop.job.id + "\"" + more
                        + "}")
                .outcome();
    }

    @Test
    void aPartOfANameFindsWhatWasDeclinedPaidAndIsRunning() {
        String part = shop.job.id.substring(4, 24);
        String user = "https://issuer," + shop.job.id;
        shop.next("charge", "decline").next("save", "busy");
        List<String> outcomes = List.of(1, 2, 3).stream()
                .map(i -> pay("checkout").header("User", user).outcome())
                .toList();
        assertThat(outcomes).containsExactly("402", IN_PROGRESS, "201");
        Shop paid = shop;
        shop = new Shop();
        pay("checkout").header("User", user).send();
        shop = new Shop().next("save", "pause");
        CompletableFuture<Reply> running = pause(pay("checkout").header("User", user));

        assertThat(listed("running", "callerPart=" + part)).singleElement().satisfies(entry -> assertThat(
                        lines(entry.get("steps"), "step", "state"))
                .containsExactly("reserve done", "charge done", "save running"));
        shop.job.open();
        running.join();
        List<JsonNode> ended = listed("ended", "ended=true&limit=1&callerPart=" + part);
        assertThat(ended)
                .as("what succeeded at its first try has none")
                .map(story -> story.get("state").asString())
                .containsExactly("undone", "done");
        assertThat(lines(ended.get(0).get("steps"), "step", "state", "derivedKey"))
                .containsExactly("reserve undone " + paid.keys.get(0), "charge failed " + paid.keys.get(1));
        assertThat(ended.get(0).at("/steps/0/undoKey").asString()).isEqualTo(paid.keys.get(2));
        assertThat(lines(ended.get(1).get("history"), "event", "step", "what"))
                .containsExactly("failed save " + Shop.Busy.class.getName());
        assertThat(ended.toString()).contains(user, paid.job.id).doesNotContain("good");
    }

    @Test
    void aStoryOutlastsItsRecordUntilItIsErased() {
        shop.next("save", "busy");
        pay("checkout").send();
        after(Duration.ofHours(1), stored("checkout"));
        assertThat(lines(stories("checkout"), "state", "cause")).containsExactly("cancelled time_ran_out");
        assertThat(stored("checkout").shown().has("derivedKey"))
                .as("that of a round that never ran")
                .isFalse();

        stored("checkout").change(stored("checkout").id(), row -> Slot.EMPTY);
        assertThat(stories("checkout")).hasSize(1);

        assertThat(List.of(erase("checkout"), erase("checkout"))).containsExactly("200", "404");
        assertThat(stories("checkout")).isEmpty();
    }

    @Test
    void anErasureOfADeclineSparesThePaymentThatHasFollowedIt() {
        shop.next("charge", "decline");
        pay("checkout").send();
        assertThat(pay("checkout").outcome()).isEqualTo("201");

        assertThat(erase("checkout", ",\"state\":\"undone\"")).startsWith("409");
        assertThat(pay("checkout").outcome()).isEqualTo("201 replay");
        assertThat(stories("checkout")).isNotEmpty();

        assertThat(erase("checkout", ",\"state\":\"Done\"")).isEqualTo("200");
        assertThat(pay("checkout").outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void erasingWhatWasDeclinedLeavesNeitherItsCallerNorItsKey() {
        shop.next("charge", "decline");
        pay("checkout").header("User", "ann").send();
        StoredOperation stored =
                new StoredOperation(app, "checkout", shop.job.id, RecordId.ofKey("checkout", "ann", shop.job.id));
        assertThat(((Slot.Row) stored.slot()).body()).containsSequence(shop.job.id.getBytes(UTF_16BE));

        app.post(StoredOperation.ENDPOINT)
                .json("{\"resolution\":\"erase\",\"type\":\"checkout\",\"caller\":\"ann\",\"key\":\"" + shop.job.id
                        + "\"}")
                .send();

        assertThat(new String(((Slot.Row) stored.slot()).body(), ISO_8859_1).replace("\0", ""))
                .doesNotContain(shop.job.id, "ann");
        assertThat(stored.slot(stored.id().story())).isEqualTo(Slot.EMPTY);
        assertThat(told(pay("checkout").header("User", "ann"))).isEqualTo("409 cancelled");
    }

    @Test
    void whatIsClosedByHandHasEndedNowAndSaysByWhom() {
        shop.next("save", "busy");
        pay("checkout").send();

        app.post(StoredOperation.ENDPOINT + "/"
                        + stored("checkout").shown().get("id").asString())
                .header("User", "olga")
                .json("{\"resolution\":\"close\"}")
                .send();

        assertThat(Instant.parse(stored("checkout").shown().get("endedAt").asString()))
                .isBetween(Instant.now().minusSeconds(600), Instant.now());
        assertThat(lines(stories("checkout").at("/0/steps"), "step", "state"))
                .containsExactly("reserve done", "charge done", "save failed");
        assertThat(lines(stories("checkout").at("/0/history"), "event", "what", "by"))
                .endsWith("acted close olga");
    }
}
