package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** What an operator asks of all servers together: whether they work, and which records need settling. */
final class Survey implements AutoCloseable {
    private final ScriptRunner runner;
    private final Primaries primaries;
    private final String prefix;
    private final BiFunction<RecordId, Integer, CompletableFuture<Slot>> find;

    Survey(
            RedisConnectionFactory factory,
            ScriptRunner runner,
            String prefix,
            BiFunction<RecordId, Integer, CompletableFuture<Slot>> find) {
        this.runner = runner;
        this.primaries = new Primaries(factory, prefix, route -> runner.ask(Script.IDENTIFY, List.of(route)));
        this.prefix = prefix;
        this.find = find;
    }

    CompletableFuture<Map<String, String>> describe() {
        return primaries
                .routes()
                .thenCompose(routes -> Stages.all(routes.stream()
                        .map(route -> runner.ask(Script.CHECK, List.of(route)))
                        .toList()))
                .thenApply(replies -> {
                    if (replies.contains("N")) {
                        throw new StoreException(
                                "Redis is full, and refuses new keys until records expire or maxmemory is raised",
                                false);
                    }
                    return Map.of("store", "redis");
                });
    }

    /** The cursor is a server's position and its own SCAN cursor. */
    CompletableFuture<Store.Scan<Store.Named>> scan(String cursor, int count) {
        return scan("*", cursor, count, this::open);
    }

    CompletableFuture<Store.Scan<Store.Named>> stories(String cursor, int count) {
        return scan(RecordId.STORY + "*", cursor, count, (keys, together) -> read(keys.stream(), Store.WHOLE));
    }

    CompletableFuture<Store.Scan<RecordId>> idsEndingIn(String ending, String cursor) {
        return scan(
                "*" + ending,
                cursor,
                1000,
                (keys, together) ->
                        completedFuture(keys.stream().map(this::recordId).toList()));
    }

    private <T> CompletableFuture<Store.Scan<T>> scan(
            String names,
            String cursor,
            int count,
            BiFunction<List<String>, Boolean, CompletableFuture<List<T>>> reader) {
        Assert.isTrue(cursor.matches("(\\d{1,4}-\\d{1,20})?"), "cursor must be the next of an earlier page");
        int server = cursor.isEmpty() ? 0 : Integer.parseInt(cursor.substring(0, cursor.indexOf('-')));
        String at = cursor.isEmpty() ? "0" : cursor.substring(cursor.indexOf('-') + 1);
        return (cursor.isEmpty() ? primaries.discover() : primaries.lastDiscovered()).thenCompose(servers -> {
            Assert.isTrue(server < servers.routes().size(), "The servers have changed since that cursor. List again");
            return runner.ask(Script.SCAN, List.of(servers.routes().get(server)), at, prefix + "{" + names + "}", count)
                    .thenCompose(text -> {
                        List<String> reply = List.of(text.split(" "));
                        int next = reply.get(0).equals("0") ? server + 1 : server;
                        return reader.apply(reply.subList(1, reply.size()), servers.isSingle())
                                .thenApply(records -> new Store.Scan<>(
                                        records,
                                        next < servers.routes().size() ? next + "-" + reply.get(0) : null,
                                        servers.doubt()));
                    });
        });
    }

    /** A script may touch only the keys that it declares, and only a single server takes keys of several slots at once. */
    private CompletableFuture<List<Store.Named>> open(List<String> keys, boolean together) {
        List<List<String>> groups = together && !keys.isEmpty()
                ? List.of(keys)
                : keys.stream().map(List::of).toList();
        return Stages.all(groups.stream()
                        .map(group -> runner.ask(Script.OPEN, group))
                        .toList())
                .thenCompose(replies -> read(
                        replies.stream().flatMap(names -> Stream.of(StringUtils.tokenizeToStringArray(names, " "))),
                        RedisStore.GLANCE));
    }

    private CompletableFuture<List<Store.Named>> read(Stream<String> keys, int room) {
        return Stages.all(keys.map(this::recordId)
                .map(id -> find.apply(id, room).thenApply(slot -> new Store.Named(id, slot)))
                .toList());
    }

    private RecordId recordId(String key) {
        String name = key.substring(prefix.length() + 1, key.length() - 1);
        return new RecordId(name.contains(":") && name.startsWith(prefix) ? name.substring(prefix.length()) : name);
    }

    @Override
    public void close() {
        primaries.close();
    }
}
