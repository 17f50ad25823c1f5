package dev.onceguard.store.redis;

import static dev.onceguard.store.redis.Driver.Command.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps each token and each row as one Redis string, and swaps them with one script. */
public final class RedisStore implements Store {
    /** Errors with which Redis turns a command down before it has any effect: it is full, or its ACL says no. */
    private static final Pattern FINAL_NO = Pattern.compile("OOM command|" + Script.FORBIDDEN);
    /** The most of a record that has ended which is fetched when only its state is wanted. */
    static final int GLANCE = 1024;
    /** A reply of up to this size needs no room of its own on the wire. */
    private static final int SMALL_REPLY = 32 * 1024;
    /** The bytes of a string in another format that are compared. In format 1 they reach past its owner and its lease. */
    private static final int OTHER_HEAD = 68;

    private static final byte[] NONE = {};

    private final ScriptRunner runner;
    private final Survey survey;
    /** Each format has its own, since version 0.3.0 removes the hints that it cannot follow. */
    private final List<DueIndex> indexes;

    private final String prefix;
    /** Null if the application accepts that records may be lost. */
    private final @Nullable Durability durability;

    public RedisStore(
            RedisConnectionFactory factory, String prefix, Duration timeout, int minReplicas, boolean acceptsLoss) {
        this.runner = ScriptRunner.open(factory, timeout, minReplicas);
        Function<RecordId, CompletableFuture<Slot>> find = id -> read(id, GLANCE);
        this.survey = new Survey(factory, runner, prefix, this::read);
        this.indexes = List.of(
                new DueIndex(runner, prefix + "due3", Slot.Row.FORMAT, find),
                new DueIndex(runner, prefix + "due", 2, find));
        this.prefix = prefix;
        this.durability = acceptsLoss ? null : new Durability(factory, runner, prefix, timeout);
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id, int room) {
        return runner.run(call(Script.FIND, id, room, bytes(room))).thenApply(reply -> slot(ByteBuffer.wrap(reply)));
    }

    @Override
    public CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room) {
        return isScheduled(seen) || isScheduled(next)
                ? indexes.get(0)
                        .before(id, seen, next)
                        .thenCompose(hinted -> send(id, seen, next, room))
                        .whenComplete((held, failure) -> {
                            if (failure == null) {
                                indexes.forEach(index -> index.after(id, seen, next, held));
                            }
                        })
                : send(id, seen, next, room);
    }

    private static boolean isScheduled(Slot slot) {
        return slot instanceof Slot.Row row && row.isScheduled();
    }

    private CompletableFuture<Slot> send(RecordId id, Slot seen, Slot next, int room) {
        Slot.Row row = next instanceof Slot.Row written ? written : null;
        boolean isFinal = row != null && row.kind() == Slot.Kind.FINAL;
        // A full Redis refuses what is new, but work that has started may write its pages, end, and list what came
        // late.
        boolean admitted = isFinal
                || (row != null && row.kind() == Slot.Kind.LISTED)
                || seen instanceof Slot.Row
                || seen instanceof Slot.Other;
        boolean needsReplicas = row != null && !isFinal && !row.renews(seen);
        return runner.run(call(
                        Script.SWAP,
                        id,
                        room,
                        bytes(room),
                        bytes(letter(seen)),
                        head(seen),
                        bytes(seen.life()),
                        row == null ? NONE : row.bytes(0),
                        tokenValue(next),
                        bytes(next.life()),
                        bytes(admitted),
                        bytes(needsReplicas ? "G" : "Y")))
                .handle((reply, failure) -> {
                    if (failure != null) {
                        StoreException cause = StoreException.from(failure, true);
                        String message = String.valueOf(cause.getMessage());
                        throw FINAL_NO.matcher(message).find() ? new StoreException(message, false) : cause;
                    }
                    return reply.length == 1
                            ? next
                            : slot(ByteBuffer.wrap(reply).position(1));
                });
    }

    private static char letter(Slot slot) {
        if (slot instanceof Slot.Row || slot instanceof Slot.Other) {
            return 'F';
        }
        return slot instanceof Slot.Token ? 'T' : slot instanceof Slot.Empty ? 'N' : 'B';
    }

    private static byte[] head(Slot slot) {
        if (slot instanceof Slot.Other other) {
            return Arrays.copyOf(other.bytes(), Math.min(OTHER_HEAD, other.bytes().length));
        }
        return slot instanceof Slot.Row row ? row.head() : tokenValue(slot);
    }

    private static byte[] tokenValue(Slot slot) {
        return slot instanceof Slot.Token token ? bytes(token.value()) : NONE;
    }

    /** Reads what the scripts' function {@code describe} gives. */
    private static Slot slot(ByteBuffer reply) {
        byte kind = reply.get();
        long now = reply.getLong();
        long life = reply.getLong();
        return switch (kind) {
            case 'N' -> Slot.EMPTY;
            case 'T' -> new Slot.Token(UTF_8.decode(reply).toString(), life);
            case 'B' -> new Slot.Withheld(reply.getInt(), life);
            default -> {
                ByteBuffer whole = reply.slice();
                int format = reply.hasRemaining() ? reply.get() : 0;
                yield (format == 2 || format == Slot.Row.FORMAT
                                ? Slot.Row.read(format, reply, now, life)
                                : Optional.<Slot.Row>empty())
                        .map(Slot.class::cast)
                        .orElseGet(() -> new Slot.Other(Slot.Layout.REDIS, rest(whole), Map.of(), now, life));
            }
        };
    }

    /** Only a scan can find a record that the index has lost, so each mends the index too. */
    @Override
    public CompletableFuture<Scan<Named>> scan(String cursor, int count) {
        return survey.scan(cursor, count).thenApply(step -> {
            step.found().forEach(row -> indexes.forEach(index -> index.restore(row.id(), row.slot())));
            return step;
        });
    }

    @Override
    public CompletableFuture<Scan<Named>> stories(String cursor, int count) {
        return survey.stories(cursor, count);
    }

    @Override
    public CompletableFuture<Scan<RecordId>> idsEndingIn(String ending, String cursor) {
        return survey.idsEndingIn(ending, cursor);
    }

    @Override
    public CompletableFuture<List<Due>> due(long from, int count) {
        return Stages.all(indexes.stream().map(index -> index.due(from, count)).toList())
                .thenApply(found -> found.stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparingLong(Due::at))
                        .limit(count)
                        .toList());
    }

    @Override
    public CompletableFuture<?> admit() {
        return durability == null ? completedFuture(true) : durability.admit(() -> completedFuture(true));
    }

    @Override
    public CompletableFuture<?> checkIndex() {
        return indexes.get(0).check();
    }

    @Override
    public CompletableFuture<?> checkDurability() {
        return durability == null ? completedFuture(true) : durability.check();
    }

    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return durability == null ? survey.describe() : durability.unlessUnsafe(survey::describe);
    }

    /** Passes the record's key and, if there is one, the token. They share one cluster slot. */
    private ScriptCall call(Script script, RecordId id, int room, byte[]... arguments) {
        int keyCount = id.isToken() ? 2 : 1;
        byte[][] all = new byte[keyCount + arguments.length][];
        all[0] = bytes(prefix + "{" + (id.isToken() ? prefix : "") + id.name() + "}");
        if (id.isToken()) {
            all[1] = bytes(prefix + id.name());
        }
        System.arraycopy(arguments, 0, all, keyCount, arguments.length);
        return new ScriptCall(script, keyCount, all, room > SMALL_REPLY && room != WHOLE ? room : 0);
    }

    private static byte[] rest(ByteBuffer buffer) {
        byte[] all = new byte[buffer.remaining()];
        buffer.get(all);
        return all;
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
