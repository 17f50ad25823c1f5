package dev.onceguard.mongodb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.jayway.jsonpath.JsonPath;
import com.mongodb.client.MongoCollection;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.MongoProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** An application on a standalone server, over HTTP. */
@ExtendWith(OutputCaptureExtension.class)
class ApplicationTest {
    private static MongoProcess mongo;
    private static App app;

    private final Job job = Job.create();

    @BeforeAll
    static void start() {
        mongo = new MongoProcess().ready();
        app = ShopApp.start(uri("shop"));
    }

    @AfterAll
    static void stop() {
        app.close();
        mongo.close();
    }

    private static String uri(String database) {
        return "mongodb://" + mongo.address() + "/" + database;
    }

    private static MongoCollection<BsonDocument> records(String database) {
        return mongo.client.getDatabase(database).getCollection("onceguard_record", BsonDocument.class);
    }

    @Test
    void aKeyRunsOnceAndIsReplayed() {
        Call order = job.at(app, "/orders").json("{\"amount\":1}");

        assertThat(Together.run(8, i -> order.outcome())).containsOnlyOnce("200");

        assertThat(order.outcome()).isEqualTo("200 replay");
        assertThat(order.send().text()).isEqualTo(ShopApp.CARD + " 1");
        assertThat(order.json("{\"amount\":2}").outcome()).isEqualTo("422 key_reused");
        assertThat(job.runs()).isOne();
    }

    @Test
    void onlyAnIssuedTokenRunsAndOnlyOnce() {
        Call vote = job.withoutKey(app, "/votes");
        String token = app.post("/tokens").send().text();

        assertThat(Together.run(8, i -> vote.key(token).outcome())).containsOnlyOnce("200");

        assertThat(vote.key("vote:" + "0".repeat(32)).outcome()).endsWith("token_invalid");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aRetryDoesNotChargeAgain() {
        Call checkout = job.at(app, "/checkout");

        assertThat(checkout.header("Script", "fail").outcome()).isEqualTo("500");

        assertThat(checkout.send().text()).isEqualTo("charge 1");
        assertThat(job.runs()).isOne();
    }

    @Test
    void anOperatorPagesThroughTheDoubtsAndSettlesOne() {
        List<Job> jobs = List.of(job, Job.create(), Job.create());
        jobs.forEach(each -> each.at(app, "/orders").header("Script", "timeout").send());
        assertThat(job.at(app, "/orders").outcome()).isEqualTo("409 outcome_unknown");

        Map<String, String> ids = new HashMap<>();
        for (String cursor = ""; cursor != null; ) {
            Reply reply =
                    app.get("/actuator/onceguard?limit=2&cursor=" + cursor).send();
            assertThat(reply.status()).as(reply.text()).isEqualTo(200);
            Document page = Document.parse(reply.text());
            page.getList("inDoubt", Document.class).forEach(run -> ids.put(run.getString("key"), run.getString("id")));
            cursor = page.getString("next");
        }
        assertThat(ids).containsOnlyKeys(jobs.stream().map(each -> each.id).toList());

        app.post("/actuator/onceguard/" + ids.get(job.id))
                .json("{\"resolution\":\"rerun\"}")
                .send();
        assertThat(job.at(app, "/orders").outcome()).isEqualTo("200");
    }

    @Test
    void withEncryptionNoDocumentHoldsTheAnswer() {
        String key = "onceguard.encryption.keys=" + Base64.getEncoder().encodeToString(new byte[32]);
        try (App sealing = ShopApp.start(uri("sealed"), key)) {
            Stream.of(app, sealing).forEach(each -> job.at(each, "/orders").send());

            assertThat(job.at(sealing, "/orders").send().text()).isEqualTo(ShopApp.CARD + " 2");
            assertThat(data("shop")).anyMatch(data -> data.contains(ShopApp.CARD));
            assertThat(data("sealed")).isNotEmpty().noneMatch(data -> data.contains(ShopApp.CARD));
        }
    }

    private static List<String> data(String database) {
        return records(database)
                .find()
                .map(row -> new String(row.getBinary("data").getData(), ISO_8859_1))
                .into(new ArrayList<>());
    }

    @Test
    void anApplicationThatStartsBeforeItsServerRefusesAndThenMakesItsIndexes(CapturedOutput log) {
        try (MongoProcess late = new MongoProcess()) {
            late.ready().kill();
            String uri = "mongodb://" + late.address() + "/shop?serverSelectionTimeoutMS=500";
            try (App early = ShopApp.start(uri)) {
                assertThat(job.at(early, "/orders").outcome()).isEqualTo("503 store_unavailable");
                await().until(() -> log.getAll().contains("The indexes of shop.onceguard_record could not be made"));

                late.start();

                await().until(job.at(early, "/orders")::outcome, "200"::equals);
                MongoCollection<Document> records =
                        late.client.getDatabase("shop").getCollection("onceguard_record");
                Document expired = Document.parse("{expiresAt: {$date: 0}}");
                records.insertOne(expired);
                await().until(() -> records.countDocuments(expired) == 0);
                assertThat(job.runs()).isOne();
            }
        }
    }

    @Test
    void healthFollowsTheServer() {
        assumeFalse(ShopApp.isBoot3(), "The health indicator needs Boot 4");
        Call health = app.get("/actuator/health/onceguard");
        assertThat(JsonPath.<String>read(health.send().text(), "details.store")).isEqualTo("mongodb");

        mongo.signal("STOP");
        try {
            assertThat(health.send().status()).isEqualTo(503);
        } finally {
            mongo.signal("CONT");
        }

        await().until(() -> health.send().status() == 200);
    }
}
