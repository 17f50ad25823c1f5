package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Store;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.Assert;

/** Keeps each token and each record as one Redis string, and changes them only in Lua scripts. */
public final class RedisStore implements Store {
    private final ScriptRunner runner;
    private final Primaries primaries;
    private final String prefix;

    public RedisStore(RedisConnectionFactory factory, String prefix, Duration timeout, int minReplicas) {
        this.runner = ScriptRunner.open(factory, timeout, minReplicas);
        this.primaries = new Primaries(factory, prefix, timeout);
        this.prefix = prefix;
    }

    @Override
    public void issue(RecordId token, String value, Duration timeToLive) {
        byte[][] keyAndArguments = {bytes(prefix + token.name()), bytes(value), bytes(timeToLive.toMillis())};
        runner.run(new ScriptCall(Script.ISSUE, 1, keyAndArguments));
    }

    @Override
    public ClaimResult claim(Claim claim) {
        ByteBuffer reply = ByteBuffer.wrap(run(
                Script.CLAIM,
                claim.id(),
                claim.owner(),
                RecordFormat.open(claim, claim.state()),
                bytes(claim.lease().toMillis()),
                bytes(claim.lifeMillis()),
                bytes(claim.mode().name())));
        byte outcome = reply.get();
        return switch (outcome) {
            case 'G' -> new ClaimResult.Granted(reply.getInt());
            case 'M' -> ClaimResult.TOO_LATE;
            case 'N' -> ClaimResult.NO_SUCH_TOKEN;
            default -> {
                FoundRecord found = RecordFormat.read(reply, claim.id().isToken(), outcome == 'L');
                yield found == null ? ClaimResult.UNREADABLE : found.decide(claim);
            }
        };
    }

    @Override
    public boolean renew(Claim claim) {
        return applied(run(
                Script.RENEW,
                claim.id(),
                claim.owner(),
                RecordFormat.owner(claim.owner()),
                bytes(claim.lease().toMillis()),
                bytes(claim.lifeMillis())));
    }

    @Override
    public boolean complete(Claim claim, Answer answer) {
        return end(claim, RecordFormat.done(claim.submission(), answer));
    }

    @Override
    public boolean doubt(Claim claim) {
        return end(claim, RecordFormat.open(claim, RecordState.IN_DOUBT));
    }

    private boolean end(Claim claim, byte[] record) {
        return applied(run(
                Script.COMPLETE,
                claim.id(),
                claim.owner(),
                RecordFormat.owner(claim.owner()),
                record,
                bytes(claim.retention().toMillis())));
    }

    @Override
    public void release(RecordId id, UUID owner) {
        run(Script.RELEASE, id, owner, RecordFormat.owner(owner), bytes(MARKER_LIFE.toMillis()));
    }

    @Override
    public @Nullable RecordView find(RecordId id) {
        ByteBuffer reply = ByteBuffer.wrap(run(Script.FIND, id, new UUID(0, 0)));
        byte outcome = reply.get();
        return outcome == 'N' ? null : RecordFormat.view(id, reply, outcome == 'L');
    }

    /** The cursor is a primary's position and its own SCAN cursor. */
    @Override
    public RecordView.Page list(String cursor, int limit) {
        Assert.isTrue(cursor.matches("(\\d{1,4}-\\d{1,19})?"), "cursor must be the next of an earlier page");
        List<String> routes = primaries.routes();
        int node = cursor.isEmpty() ? 0 : Integer.parseInt(cursor.substring(0, cursor.indexOf('-')));
        String at = cursor.isEmpty() ? "0" : cursor.substring(cursor.indexOf('-') + 1);
        Set<RecordView> found = new LinkedHashSet<>();
        // Steps grow, so that a small page does not crawl through a large store. At 1,000 one takes Redis a few
        // milliseconds.
        for (int step = limit; node < routes.size() && found.size() < limit; step = Math.min(2 * step, 1000)) {
            List<String> reply = List.of(
                    ask(Script.SCAN, routes.get(node), at, prefix + "{*}", step).split(" "));
            for (String key : reply.subList(1, reply.size())) {
                String name = key.substring(prefix.length() + 1, key.length() - 1);
                RecordView record = find(new RecordId(
                        name.length() > 22 && name.startsWith(prefix) ? name.substring(prefix.length()) : name));
                if (record != null && record.isUnsettled()) {
                    found.add(record);
                }
            }
            at = reply.get(0);
            node += at.equals("0") ? 1 : 0;
        }
        return new RecordView.Page(List.copyOf(found), node < routes.size() ? node + "-" + at : null);
    }

    @Override
    public boolean resolve(RecordId id, UUID owner, boolean rerun) {
        return applied(run(Script.RESOLVE, id, owner, RecordFormat.owner(owner), bytes(rerun)));
    }

    @Override
    public Map<String, String> describe() {
        return Map.of(
                "store",
                "redis",
                EVICTION_POLICY,
                primaries.routes().stream()
                        .map(route -> ask(Script.POLICY, route))
                        .distinct()
                        .collect(Collectors.joining(", ")));
    }

    private String ask(Script script, Object... routeAndArguments) {
        return new String(
                runner.run(new ScriptCall(
                        script,
                        1,
                        Stream.of(routeAndArguments).map(RedisStore::bytes).toArray(byte[][]::new))),
                UTF_8);
    }

    /** Passes the record's key, the attempt's marker and, if there is one, the token. All share one cluster slot. */
    private byte[] run(Script script, RecordId id, UUID owner, byte[]... arguments) {
        int keyCount = id.isToken() ? 3 : 2;
        String record = prefix + "{" + (id.isToken() ? prefix : "") + id.name() + "}";
        byte[][] all = new byte[keyCount + arguments.length][];
        all[0] = bytes(record);
        all[1] = bytes(record + owner);
        if (id.isToken()) {
            all[2] = bytes(prefix + id.name());
        }
        System.arraycopy(arguments, 0, all, keyCount, arguments.length);
        return runner.run(new ScriptCall(script, keyCount, all));
    }

    private static boolean applied(byte[] reply) {
        return reply[0] == 'Y';
    }

    private static byte[] bytes(Object text) {
        return text.toString().getBytes(UTF_8);
    }

    @Override
    public void close() {
        runner.close();
        primaries.close();
    }
}
