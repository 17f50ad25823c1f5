package dev.onceguard.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoDatabase;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.test.RecordStoreContract;
import dev.onceguard.testing.MongoProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The contract on a standalone server, and what the contract cannot see. */
class StandaloneTest extends RecordStoreContract {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final byte[] DATA = {'s', 'e', 'c', 'r', 'e', 't'};

    private static MongoProcess mongo;
    private static MongoStore store;

    @BeforeAll
    static void start() {
        mongo = new MongoProcess().ready();
        store = indexed(mongo.client.getDatabase("test"), TIMEOUT);
    }

    @AfterAll
    static void stop() {
        store.close();
        mongo.close();
    }

    @Override
    protected RecordStore store() {
        return store;
    }

    private static MongoStore indexed(MongoDatabase database, Duration timeout) {
        MongoStore made = new MongoStore(database, timeout);
        await().until(() -> database.getCollection("onceguard_record")
                        .listIndexes()
                        .into(new ArrayList<>())
                        .size()
                == 4);
        return made;
    }

    private static Row row(long secondsToLive, boolean open, Instant dueAt) {
        return new Row("1", DATA, Instant.now().plusSeconds(secondsToLive), open, dueAt);
    }

    @Test
    void anExpiredDocumentGoesAway() {
        assertThat(store.swap("brief", null, row(1, true, null))).isTrue();

        await().until(() -> store.read("brief").row() == null);
    }

    @Test
    void noCallLooksAtOtherDocuments() {
        MongoDatabase database = mongo.client.getDatabase("profiled");
        try (MongoStore profiled = indexed(database, TIMEOUT)) {
            for (int i = 0; i < 100; i++) {
                profiled.swap(
                        "a" + i,
                        null,
                        row(600, false, i % 2 == 0 ? null : Instant.now().plusSeconds(600)));
            }
            profiled.swap("listed", null, row(600, true, Instant.EPOCH));
            database.runCommand(new Document("profile", 2));

            assertThat(profiled.scanOpen("", 10).ids()).containsExactly("listed");
            assertThat(profiled.due(10)).containsExactly("listed");
            assertThat(profiled.read("listed").row()).isNotNull();

            assertThat(database.getCollection("system.profile")
                            .find(Document.parse("{ns: 'profiled.onceguard_record', docsExamined: {$exists: true}}")))
                    .hasSizeGreaterThanOrEqualTo(3)
                    .allSatisfy(call -> {
                        assertThat(call.getInteger("docsExamined"))
                                .as(call.toJson())
                                .isLessThan(2);
                        assertThat(call.getInteger("keysExamined"))
                                .as(call.toJson())
                                .isLessThan(3);
                    });
        }
    }

    @Test
    void anErrorDoesNotQuoteTheDocument() {
        MongoDatabase database = mongo.client.getDatabase("validated");
        database.runCommand(Document.parse("{create: 'onceguard_record', validator: {data: {$type: 'string'}}}"));
        String quoted = Base64.getEncoder().encodeToString(DATA);
        assertThatThrownBy(() -> database.getCollection("onceguard_record").insertOne(new Document("data", DATA)))
                .hasMessageContaining(quoted);

        try (MongoStore refusing = new MongoStore(database, TIMEOUT)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> refusing.swap("a", null, row(600, false, null)))
                    .withMessage("MongoDB failed: MongoWriteException with code 121")
                    .withNoCause();
        }
    }

    @Test
    void aFrozenServerDoesNotKeepTheThread() {
        try (MongoStore hasty = indexed(mongo.client.getDatabase("test"), Duration.ofMillis(300))) {
            mongo.signal("STOP");
            try {
                await().atMost(TIMEOUT)
                        .untilAsserted(() -> assertThatIllegalStateException().isThrownBy(() -> hasty.read("a")));
            } finally {
                mongo.signal("CONT");
            }
        }
    }
}
