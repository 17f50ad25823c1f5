package dev.onceguard.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.spi.Row;
import dev.onceguard.testing.MongoProcess;
import dev.onceguard.testing.Patience;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Through mongos, before one shard that is a replica set of one. */
class ShardedTest {
    @Test
    void itGoesOnAfterItsDatabaseWasDropped() {
        try (MongoProcess config = new MongoProcess("--configsvr", "--replSet=config");
                MongoProcess shard = new MongoProcess("--shardsvr", "--replSet=shard")) {
            initiate(config, "config");
            initiate(shard, "shard");
            try (MongoProcess router =
                    MongoProcess.router("config/" + config.address()).ready()) {
                await().atMost(Patience.START)
                        .ignoreExceptions()
                        .until(() -> router.admin("{addShard: 'shard/" + shard.address() + "'}") != null);
                try (MongoStore store = new MongoStore(router.client.getDatabase("test"), Duration.ofSeconds(30))) {
                    Row row = new Row("1", new byte[0], Instant.ofEpochSecond(4_000_000_000L), true, Instant.EPOCH);
                    assertThat(store.swap("a", null, row)).isTrue();

                    router.client.getDatabase("test").drop();

                    assertThat(store.scanOpen("", 10).ids()).isEmpty();
                    assertThat(store.read("a").row()).isNull();
                    assertThat(store.swap("a", null, row)).isTrue();
                    assertThat(store.read("a").row()).isEqualTo(row);
                    assertThat(store.due(10)).containsExactly("a");
                }
            }
        }
    }

    private static void initiate(MongoProcess member, String set) {
        member.ready()
                .admin("{replSetInitiate: {_id: '%s', members: [{_id: 0, host: '%s'}]}}"
                        .formatted(set, member.address()));
    }
}
