package dev.onceguard.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.test.RecordStoreContract;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.MongoProcess;
import dev.onceguard.testing.MongoReplicaSet;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The contract and failovers on three servers, through clients whose own defaults are unsafe. */
class ReplicaSetTest extends RecordStoreContract {
    private static final String UNSAFE = "&w=1&journal=false&readPreference=secondary&readConcernLevel=available";

    private static MongoReplicaSet set;
    private static List<MongoClient> clients;
    private static List<MongoStore> stores;

    @BeforeAll
    static void start() {
        set = new MongoReplicaSet();
        clients = List.of(MongoClients.create(set.uri() + UNSAFE), MongoClients.create(set.uri() + UNSAFE));
        stores = clients.stream()
                .map(client -> new MongoStore(client.getDatabase("test"), Duration.ofSeconds(20)))
                .toList();
    }

    @AfterAll
    static void stop() {
        stores.forEach(MongoStore::close);
        clients.forEach(MongoClient::close);
        set.close();
    }

    @Override
    protected RecordStore store() {
        return stores.get(0);
    }

    @Override
    protected RecordStore otherStore() {
        return stores.get(1);
    }

    /** This is also what a deposed primary is like until it learns of its successor: it takes writes that no majority confirms. */
    @Test
    void aPrimaryWithoutAMajorityConfirmsNoWriteAndNoRead() {
        Row row = new Row("1", new byte[0], Instant.now().plusSeconds(600), false, null);
        assertThat(store().swap("confirmed", null, row)).isTrue();
        MongoProcess primary = set.primary();
        List<MongoProcess> secondaries = set.secondaries();
        secondaries.forEach(member -> member.admin("{fsync: 1, lock: true}"));
        try (MongoStore hasty = new MongoStore(clients.get(0).getDatabase("test"), Duration.ofMillis(500))) {
            assertThatIllegalStateException().isThrownBy(() -> hasty.swap("unconfirmed", null, row));

            assertThat(primary.client
                            .getDatabase("test")
                            .getCollection("onceguard_record")
                            .countDocuments(new Document("_id", "unconfirmed")))
                    .as("the primary alone has the write")
                    .isOne();
            assertThatIllegalStateException().isThrownBy(() -> hasty.read("unconfirmed"));
            assertThatIllegalStateException().isThrownBy(() -> hasty.read("confirmed"));
        } finally {
            secondaries.forEach(member -> member.admin("{fsyncUnlock: 1}"));
        }
        assertThat(store().read("confirmed").row()).isNotNull();
    }

    @Test
    void noKeyRunsTwiceWhenThePrimaryIsKilledUnderLoad() {
        Queue<Job> done = new ConcurrentLinkedQueue<>();
        AtomicBoolean over = new AtomicBoolean();
        try (App one = ShopApp.start(set.uri() + UNSAFE);
                App other = ShopApp.start(set.uri() + UNSAFE)) {
            CompletableFuture<?> load = Together.background(() -> Together.run(8, client -> {
                while (!over.get()) {
                    Job job = Job.create();
                    Together.run(2, i -> answer(job, i == 0 ? one : other));
                    done.add(job);
                }
                return client;
            }));
            MongoProcess killed;
            try {
                await().until(() -> done.size() >= 100 || load.isDone());
                killed = set.primary();
                killed.kill();
                int before = done.size();
                await().until(() -> done.size() >= before + 100 || load.isDone());
            } finally {
                over.set(true);
            }
            killed.start();
            load.join();

            assertThat(done).allSatisfy(job -> {
                assertThat(answer(job, one)).isEqualTo("200 replay");
                assertThat(job.runs()).isOne();
            });
            set.awaitHealthy();
        }
    }

    /** Retries as a client does. */
    private static String answer(Job job, App app) {
        return await().pollDelay(Duration.ZERO)
                .pollInSameThread()
                .until(
                        job.at(app, "/orders")::outcome,
                        outcome -> !outcome.matches("503 store_unavailable|409 in_progress"));
    }
}
