package dev.onceguard.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.onceguard.spi.Row;
import dev.onceguard.testing.MongoProcess;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Each instance asks for due work several times a second. */
class DueWorkTest {
    @Test
    void askingWhatIsDueWritesNothing() {
        try (MongoProcess mongo = new MongoProcess().ready()) {
            MongoDatabase database = mongo.client.getDatabase("test");
            // A document that a poll had left would have expired already.
            mongo.admin("{setParameter: 1, ttlMonitorEnabled: false}");
            try (MongoStore store = new MongoStore(database, Duration.ofSeconds(10))) {
                Instant later = Instant.now().plusSeconds(600);
                store.swap("due", null, new Row("1", new byte[0], later, true, Instant.EPOCH));
                store.swap("later", null, new Row("1", new byte[0], later, true, later));

                assertThat(store.due(10)).containsExactly("due");

                assertThat(database.getCollection("onceguard_record").countDocuments())
                        .isEqualTo(2);
            }
        }
    }
}
