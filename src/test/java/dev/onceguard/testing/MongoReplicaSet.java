package dev.onceguard.testing;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three MongoDB servers that elect a new primary within a few seconds. */
public final class MongoReplicaSet implements AutoCloseable {
    public final List<MongoProcess> members = Stream.generate(
                    () -> new MongoProcess("--replSet=test", "--oplogSize=990"))
            .limit(3)
            .toList();

    public MongoReplicaSet() {
        members.forEach(MongoProcess::ready);
        String hosts = IntStream.range(0, members.size())
                .mapToObj(
                        i -> "{_id: %d, host: '%s'}".formatted(i, members.get(i).address()))
                .collect(joining(","));
        members.get(0)
                .admin("{replSetInitiate: {_id: 'test', members: [" + hosts
                        + "], settings: {electionTimeoutMillis: 2000, heartbeatIntervalMillis: 500}}}");
        awaitHealthy();
    }

    /** More options can be appended, each after an ampersand. */
    public String uri() {
        return members.stream().map(MongoProcess::address).collect(joining(",", "mongodb://", "/test?replicaSet=test"));
    }

    /** Waits for there to be one. */
    public MongoProcess primary() {
        return await().atMost(Patience.START)
                .until(
                        () -> members.stream()
                                .filter(member -> member.is("isWritablePrimary"))
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** It asks the old primary nothing, since that may be frozen. */
    public void awaitSuccessorOf(MongoProcess old) {
        await().atMost(Patience.START).until(() -> members.stream()
                .anyMatch(member -> member.port != old.port && member.is("isWritablePrimary")));
    }

    public List<MongoProcess> secondaries() {
        return members.stream().filter(member -> member.is("secondary")).toList();
    }

    public void awaitHealthy() {
        primary();
        await().atMost(Patience.START).until(() -> secondaries().size() == 2);
    }

    @Override
    public void close() {
        members.forEach(MongoProcess::close);
    }
}
