package dev.onceguard.store.redis;

import static dev.onceguard.store.Slot.Versioned.NOBODY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Bytes;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Transitions;
import dev.onceguard.store.Transitions.Change;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Keeps each token and each record as one Redis string. A claim and a completion are on every request's path, so each is one
 * script, which the store's contract holds to the {@link Transitions}. Any other change is read, worked out here, and swapped in.
 */
public final class RedisStore implements Store {
    /** Errors with which Redis turns a command down before it has any effect: it is full, or its ACL says no. */
    private static final Pattern FINAL_NO = Pattern.compile("OOM command|" + Script.FORBIDDEN);

    // A swap loses only to another write that has won, so even a busy record settles in a few.
    private static final int MOST_TRIES = 20;

    /** The most of a done record that is fetched when its answer is not wanted. */
    private static final int GLANCE = 1024;

    /** The time is Redis's. */
    private record Seen(Slot slot, long now) {}

    private final ScriptRunner runner;
    private final Survey survey;
    private final DueIndex index;
    private final String prefix;

    /** Null if the application accepts that records may be lost. */
    private final @Nullable Durability durability;

    public RedisStore(
            RedisConnectionFactory factory, String prefix, Duration timeout, int minReplicas, boolean acceptsLoss) {
        this.runner = ScriptRunner.open(factory, timeout, minReplicas);
        Function<RecordId, CompletableFuture<Slot>> find =
                id -> read(id, NOBODY, Duration.ZERO, GLANCE).thenApply(Seen::slot);
        this.survey = new Survey(factory, runner, prefix, find);
        this.index = new DueIndex(runner, prefix + "due", find);
        this.prefix = prefix;
        this.durability = acceptsLoss ? null : new Durability(factory, runner, prefix, timeout);
    }

    @Override
    public CompletableFuture<Boolean> issue(RecordId token, String value, Duration timeToLive) {
        byte[][] keyAndArguments = {bytes(prefix + token.name()), bytes(value), bytes(timeToLive.toMillis())};
        return applied(runner.run(new ScriptCall(Script.ISSUE, 1, keyAndArguments)));
    }

    @Override
    public CompletableFuture<ClaimResult> claim(Claim claim) {
        // A debounce promises nothing that a lost record would break.
        return claim.submission().isOwnKey() ? send(claim) : ifDurable(() -> send(claim));
    }

    /** For each call that can start work. What ends a run is always sent. */
    private <T> CompletableFuture<T> ifDurable(Supplier<CompletableFuture<T>> call) {
        return durability == null ? call.get() : durability.admit(call);
    }

    private CompletableFuture<ClaimResult> send(Claim claim) {
        byte[][] arguments = {
            RecordFormat.owned(Transitions.opened(claim), 0),
            bytes(claim.lease().toMillis()),
            bytes(claim.lifeMillis()),
            bytes(claim.mode().name()),
            bytes(claim.answerRoom())
        };
        int replySize = claim.answerRoom() > Claim.SMALL_ANSWER ? claim.answerRoom() : 0;
        return runner.run(call(Script.CLAIM, claim.id(), claim.owner(), replySize, arguments))
                .handle((reply, failure) -> {
                    if (failure != null) {
                        StoreException cause = StoreException.from(failure, true);
                        String message = String.valueOf(cause.getMessage());
                        throw FINAL_NO.matcher(message).find() ? new StoreException(message, false) : cause;
                    }
                    return claimResult(claim, ByteBuffer.wrap(reply));
                });
    }

    private static ClaimResult claimResult(Claim claim, ByteBuffer reply) {
        byte outcome = reply.get();
        return switch (outcome) {
            case 'G' -> new ClaimResult.Granted(reply.getInt());
            case 'B' -> new ClaimResult.TooLarge(reply.getInt());
            case 'J' -> ClaimResult.JOURNALED;
            case 'M' -> ClaimResult.TOO_LATE;
            case 'N' -> ClaimResult.NO_SUCH_TOKEN;
            // The script has read the clock. Any lease has ended by the largest time, and none by 0.
            default ->
                Transitions.meet(RecordFormat.read(claim.id(), reply, outcome == 'L' ? Long.MAX_VALUE : 0, 0), claim);
        };
    }

    @Override
    public CompletableFuture<Boolean> complete(Claim claim, Answer answer) {
        Submission stored = claim.stored();
        return end(claim, RecordFormat.doneHead(stored.request(), stored.spender(), answer), answer);
    }

    @Override
    public CompletableFuture<Boolean> doubt(Claim claim) {
        return end(
                claim, RecordFormat.owned(Transitions.opened(claim).withState(RecordState.IN_DOUBT), 0), Answer.NONE);
    }

    private CompletableFuture<Boolean> end(Claim claim, byte[] record, Answer answer) {
        return applied(run(
                Script.COMPLETE,
                claim.id(),
                claim.owner(),
                Bytes.of(claim.owner()),
                record,
                bytes(claim.retention().toMillis()),
                answer.bytes()));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return apply(claim.id(), claim.owner(), Duration.ZERO, found -> Transitions.renew(found, claim), MOST_TRIES);
    }

    @Override
    public CompletableFuture<Boolean> release(RecordId id, UUID owner, Duration markerLife, Duration leastTokenLife) {
        return apply(id, owner, markerLife, found -> Transitions.release(found, owner, leastTokenLife), MOST_TRIES);
    }

    @Override
    public CompletableFuture<Boolean> resolve(RecordId id, UUID owner, @Nullable Answer answer) {
        return apply(id, owner, Duration.ZERO, found -> Transitions.resolve(found, owner, answer), MOST_TRIES);
    }

    /** It also bars the owner, unless the marker's life is zero. */
    private CompletableFuture<Boolean> apply(
            RecordId id, UUID owner, Duration markerLife, Function<Slot, Change<Boolean>> transition, int triesLeft) {
        if (triesLeft == 0) {
            return failedFuture(new StoreException("A record kept changing", true));
        }
        return read(id, owner, markerLife, GLANCE).thenCompose(seen -> {
            Change<Boolean> change = transition.apply(seen.slot());
            Slot next = change.next();
            return next == null
                    ? completedFuture(change.result())
                    : swap(id, seen.slot(), OptionalLong.of(seen.now()), next)
                            .thenCompose(swapped -> swapped
                                    ? completedFuture(change.result())
                                    : apply(id, owner, markerLife, transition, triesLeft - 1));
        });
    }

    @Override
    public CompletableFuture<Boolean> swap(RecordId id, Slot seen, Slot next) {
        Supplier<CompletableFuture<Boolean>> call =
                () -> index.around(id, seen, next, () -> swap(id, seen, OptionalLong.empty(), next));
        boolean claims = (seen instanceof Slot.Empty || seen instanceof Slot.Token) && !id.isPage();
        return claims ? ifDurable(call) : call.get();
    }

    @Override
    public CompletableFuture<List<RecordId>> due(int count, Set<RecordId> except) {
        return ifDurable(() -> index.due(count, except));
    }

    @Override
    public CompletableFuture<?> checkIndex() {
        return index.check();
    }

    @Override
    public CompletableFuture<?> checkDurability() {
        return durability == null ? completedFuture(true) : durability.check();
    }

    @Override
    public CompletableFuture<?> unschedule(Claim claim) {
        return index.remove(claim);
    }

    /** The time of the reading is given for a change of this store's own, which need not wait for replicas. */
    private CompletableFuture<Boolean> swap(RecordId id, Slot seen, OptionalLong readAt, Slot next) {
        String kind = next instanceof Slot.Empty ? "EMPTY" : next instanceof Slot.Token ? "TOKEN" : "RECORD";
        return applied(run(
                Script.SWAP,
                id,
                NOBODY,
                RecordFormat.head(seen, readAt),
                tokenValue(seen),
                bytes(kind),
                kind.equals("RECORD") ? RecordFormat.write(next, readAt.orElse(0)) : tokenValue(next),
                bytes(next.life()),
                bytes(readAt.isPresent() ? "Y" : "G")));
    }

    private static byte[] tokenValue(Slot slot) {
        return bytes(slot instanceof Slot.Token token ? token.value() : "");
    }

    @Override
    public CompletableFuture<Optional<RecordView>> find(RecordId id) {
        return read(id, NOBODY, Duration.ZERO, GLANCE).thenApply(seen -> RecordView.of(id, seen.slot()));
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id) {
        return read(id, NOBODY, Duration.ZERO, Integer.MAX_VALUE).thenApply(Seen::slot);
    }

    private CompletableFuture<Seen> read(RecordId id, UUID owner, Duration markerLife, int room) {
        return run(Script.FIND, id, owner, bytes(markerLife.toMillis()), bytes(room))
                .thenApply(bytes -> {
                    ByteBuffer reply = ByteBuffer.wrap(bytes);
                    byte outcome = reply.get();
                    long now = reply.getLong();
                    long life = reply.getLong();
                    return new Seen(
                            switch (outcome) {
                                case 'N' -> Slot.EMPTY;
                                case 'T' -> new Slot.Token(UTF_8.decode(reply).toString(), life);
                                case 'B' -> RecordFormat.withheld(reply, life);
                                default -> RecordFormat.read(id, reply, now, life);
                            },
                            now);
                });
    }

    @Override
    public CompletableFuture<RecordView.Page> scan(String cursor, int count) {
        return survey.scan(cursor, count);
    }

    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return durability == null ? survey.describe() : durability.unlessUnsafe(survey::describe);
    }

    private CompletableFuture<byte[]> run(Script script, RecordId id, UUID owner, byte[]... arguments) {
        return runner.run(call(script, id, owner, 0, arguments));
    }

    /** Passes the record's key, the attempt's marker and, if there is one, the token. All share one cluster slot. */
    private ScriptCall call(Script script, RecordId id, UUID owner, int replySize, byte[][] arguments) {
        int keyCount = id.isToken() ? 3 : 2;
        String record = prefix + "{" + (id.isToken() ? prefix : "") + id.name() + "}";
        byte[][] all = new byte[keyCount + arguments.length][];
        all[0] = bytes(record);
        all[1] = bytes(record + owner);
        if (id.isToken()) {
            all[2] = bytes(prefix + id.name());
        }
        System.arraycopy(arguments, 0, all, keyCount, arguments.length);
        return new ScriptCall(script, keyCount, all, replySize);
    }

    private static CompletableFuture<Boolean> applied(CompletableFuture<byte[]> call) {
        return call.thenApply(reply -> reply[0] != 'N');
    }

    private static byte[] bytes(Object text) {
        return text.toString().getBytes(UTF_8);
    }

    @Override
    public void close() {
        if (durability != null) {
            durability.close();
        }
        runner.close();
        survey.close();
    }
}
