package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Store;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps each token and each record as one Redis string, and changes them only in Lua scripts. */
public final class RedisStore implements Store {
    private final ScriptRunner runner;
    private final String prefix;

    public RedisStore(RedisConnectionFactory factory, String prefix, Duration timeout, int minReplicas) {
        this.runner = ScriptRunner.open(factory, timeout, minReplicas);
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
    }
}
