package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.Payload;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import tools.jackson.databind.JsonNode;

/** What an operator can see of a checkout and do to it, on every store. */
abstract class OperatorContract extends NeedContract {
    private static List<String> actions(JsonNode entry) {
        return entry.get("actions").valueStream().map(JsonNode::asString).toList();
    }

    @Test
    void finishingNowEndsABackOffAndGivesWhatIsStuckAnotherTry() {
        shop.next("ship", "busy", "busy");
        pay("checkout").send();
        StoredOperation stored = stored("checkout");
        assertThat(stored.shown().get("needsPerson").asBoolean()).isFalse();
        after(Duration.ofHours(1), stored);
        assertThat(stored.shown().get("needsPerson").asBoolean()).isTrue();
        assertThat(actions(stored.shown())).containsExactly("finish", "close");

        assertThat(List.of(stored.post(stored.shown(), "undo"), stored.post(stored.shown(), " Finish")))
                .containsExactly("400", "200");
        after(Duration.ofSeconds(1), stored);

        assertThat(shop.standing()).isEqualTo(ALL_FOUR);
    }

    @Test
    void undoingRefundsAndCancels() {
        shop.next("save", "busy");
        pay("checkout").send();
        assertThat(actions(stored("checkout").shown())).containsExactly("finish", "undo", "close");

        stored("checkout").post(stored("checkout").shown(), "undo");
        String undoKey = stored("checkout").shown().at("/steps/1/undoKey").asString();
        background("checkout");

        assertThat(shop.standing()).isEmpty();
        assertThat(shop.keys.get(shop.calls.indexOf("undo charge"))).isEqualTo(undoKey);
        assertThat(told(pay("checkout"))).isEqualTo("409 cancelled");
    }

    @Test
    void anOperationWhoseStepIsInDoubtIsClosedOnlyInSoManyWords() {
        shop.next("save", "timeout");
        pay("undo").send();
        JsonNode entry = stored("undo").shown();

        assertThat(actions(entry)).containsExactly("close_unsettled");
        assertThat(Stream.of("finish", "undo", "done", "close", "close-unsettled")
                        .map(resolution -> stored("undo").post(entry, resolution)))
                .containsExactly("400", "400", "400", "400", "200");
    }

    @Test
    void aSlipOnAStepCanBeMendedUntilTheWorkGoesOn() {
        shop.next("save", "timeout");
        pay("undo").send();
        JsonNode step = stored("undo").shown().at("/steps/2");
        stored("undo").post(step, "rerun");
        step = stored("undo").shown().at("/steps/2");
        assertThat(actions(step)).containsExactly("done");

        supply(step, "saved");

        assertThat(pay("undo").outcome()).isEqualTo("201");
        assertThat(shop.calls).containsOnlyOnce("save");
    }

    @ParameterizedTest
    @CsvSource({"save, ok", "save, busy", "charge, decline"})
    void whatHasEndedCanBeErasedAndItsRepeatIsADuplicate(String step, String outcome, CapturedOutput log) {
        assertThat(erase("kept")).isEqualTo("404");
        shop.next(step, outcome);
        pay("kept").send();
        if (outcome.equals("busy")) {
            assertThat(erase("kept")).as("before it has ended").isEqualTo("400");
            background("kept");
        }
        int calls = shop.calls.size();

        assertThat(erase("kept")).isEqualTo("200");

        assertThat(pay("kept").outcome()).isEqualTo("409 duplicate");
        assertThat(shop.calls).hasSize(calls);
        assertThat(stored("kept").record().answer()).isEqualTo(Payload.NONE);
        assertThat(log.getAll())
                .contains("An operator (olga) erased what the record "
                        + stored("kept").id().name());
    }

    @Test
    void theListIsFilteredAsPeopleWriteAndComesOldestFirst() {
        String user = "https://issuer," + shop.job.id;
        List<String> keys = Stream.of("checkout", "undo", "checkout")
                .map(type -> {
                    shop = new Shop().next("save", "busy");
                    pay(type).header("User", user).send();
                    return shop.job.id;
                })
                .toList();
        Function<String, List<String>> found = filter -> {
            Reply list = app.get(StoredOperation.ENDPOINT + "?caller=+"
                            + user.substring(15).toUpperCase(Locale.ROOT) + filter)
                    .send();
            assertThat(list.status()).as(list::text).isEqualTo(200);
            return list.json()
                    .path("unfinished")
                    .valueStream()
                    .map(entry -> entry.get("key").asString())
                    .toList();
        };

        assertThat(found.apply("")).isEqualTo(keys);
        assertThat(found.apply("&type=UNDO&state=Unfinished&from=2020-01-01&to=2999-01-01+03:00+08:00"))
                .containsExactly(keys.get(1));
        assertThat(Stream.of("x", "&state=in-doubt", "&to=2020-01-01", "&from=2999-01-01T00:00Z")
                        .map(found))
                .containsOnly(List.of());
        assertThat(Stream.of("?state=broken", "?from=yesterday", "?millis=x")
                        .map(query -> app.get(StoredOperation.ENDPOINT + query).outcome()))
                .containsOnly("400");
    }

    @Test
    void whatTheWorkHasBuiltOnCannotBeTakenBack() {
        shop.next("save", "timeout");
        shop.next("ship", "timeout");
        pay("undo").send();
        assertThat(supply(stored("undo").shown().at("/steps/2"), "saved")).isEqualTo("200");
        pay("undo").send();

        assertThat(stored("undo").post(stored("undo").shown().at("/steps/2"), "rerun"))
                .isEqualTo("400");
    }

    @Test
    void finishIsRefusedOnceItWouldUndo() {
        shop.next("save", "timeout");
        pay("checkout").send();
        StoredOperation stored = stored("checkout");
        after(Duration.ofHours(1), stored);
        stored.post(stored.shown().at("/steps/2"), "rerun");

        assertThat(actions(stored.shown())).containsExactly("undo", "close");
    }

    @Test
    void aConfirmedEffectThatTheWorkWentOnWithoutStaysListed() {
        shop.next("voucher", "timeout");
        assertThat(pay("undo", "voucher").outcome()).isEqualTo("201");

        assertThat(supply(stored("undo").shown().at("/steps/1"), "spent")).isEqualTo("200");

        assertThat(stored("undo").listed()).containsExactly("unfinished diverged");
    }
}
