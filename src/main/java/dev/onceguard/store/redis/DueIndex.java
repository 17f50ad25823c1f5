package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A sorted set of hints at the records that may be due. On Cluster it cannot change together with a record, so a hint is
 * written before its record and removed after it, and the record alone says what is due. A hint names an owner too, so
 * that what one try removes is never another's.
 */
@RequiredArgsConstructor
final class DueIndex {
    /** How long a hint waits for a record that nobody runs, before it is first looked at. */
    private static final long GRACE = 10_000;

    /** A hint with no record may be early, so it is removed only at a second look. The half in its score marks the first. */
    private static final String SECOND_LOOK = Store.LONGEST_DELAY.toMillis() + ".5";

    private static final String ANY = "";
    private static final String NEVER = "";
    private static final String NOT_DUE = "later";

    private record Hint(String text, String score) {
        RecordId record() {
            return new RecordId(text.substring(36));
        }
    }

    private final ScriptRunner runner;
    private final String key;
    /** Of the rows that it has. */
    private final int format;

    private final Function<RecordId, CompletableFuture<Slot>> find;

    /** Writes the hint that must be there before a swap. If that fails, the swap has not been sent. */
    CompletableFuture<?> before(RecordId id, Slot seen, Slot next) {
        String hint = hint(id, next);
        return hint == null || hint.equals(hint(id, seen))
                ? completedFuture(true)
                : run(Script.HINT, hint, isRunning(next) ? dueIn(next) : Math.max(GRACE, dueIn(next)), ANY, "G")
                        .exceptionally(failure -> {
                            throw StoreException.unsent(failure);
                        });
    }

    /** Corrects the hints after a swap, given what the store holds now. Nobody waits for that. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void after(RecordId id, Slot seen, Slot next, Slot held) {
        String old = hint(id, seen);
        String hint = hint(id, next);
        if (!held.isStill(next)) {
            if (hint != null
                    && isRunning(next)
                    && !(held instanceof Slot.Row row && row.owner().equals(((Slot.Row) next).owner()))) {
                // Another try has the record.
                set(hint, NEVER, ANY);
            }
            return;
        }
        if (hint != null && !isRunning(next)) {
            set(hint, dueIn(next), ANY);
        }
        if (old != null && !old.equals(hint)) {
            set(old, NEVER, ANY);
        }
    }

    /** Gives a record that has long been due its hint, unless that is due too. Nobody waits for that. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void restore(RecordId id, Slot slot) {
        String hint = hint(id, slot);
        if (hint != null && slot instanceof Slot.Row row && row.lease() + row.pause() < -GRACE) {
            set(hint, 0, NOT_DUE);
        }
    }

    CompletableFuture<List<Store.Due>> due(long from, int count) {
        return run(Script.DUE, from, count)
                .thenCompose(reply -> {
                    String[] words = StringUtils.tokenizeToStringArray(reply, " ");
                    return Stages.all(IntStream.range(0, words.length / 2)
                            .mapToObj(i -> checked(new Hint(words[2 * i], words[2 * i + 1])))
                            .toList());
                })
                .thenApply(found -> found.stream().flatMap(Optional::stream).toList());
    }

    /** Gives the hint's record if that is due, and otherwise corrects the hint. */
    private CompletableFuture<Optional<Store.Due>> checked(Hint hint) {
        return find.apply(hint.record()).thenCompose(slot -> {
            boolean stands = hint.text().equals(hint(hint.record(), slot));
            return stands && dueIn(slot) <= 0
                    ? completedFuture(
                            Optional.of(new Store.Due(hint.record(), (long) Double.parseDouble(hint.score()))))
                    : set(
                                    hint.text(),
                                    stands ? dueIn(slot) : hint.score().endsWith(".5") ? NEVER : SECOND_LOOK,
                                    hint.score())
                            .thenApply(moved -> Optional.empty());
        });
    }

    /** Tries each command of the index, on a hint that leads nowhere. */
    CompletableFuture<?> check() {
        String hint = UUID.randomUUID() + "check";
        return set(hint, GRACE, ANY)
                .thenCompose(added -> set(hint, GRACE, "0"))
                .thenCompose(compared -> set(hint, NEVER, ANY))
                .thenCompose(removed -> run(Script.DUE, 0, 1))
                .exceptionally(failure -> {
                    StoreException cause = StoreException.from(failure, true);
                    Assert.state(
                            !Script.FORBIDDEN
                                    .matcher(String.valueOf(cause.getMessage()))
                                    .find(),
                            () ->
                                    "finishWithin needs a sorted set in Redis. Allow +zadd +zrem +zscore +zrangebyscore on "
                                            + key + ". Redis said: " + cause.getMessage());
                    throw cause;
                });
    }

    private @Nullable String hint(RecordId id, Slot slot) {
        return slot instanceof Slot.Row row && row.format() == format && row.isScheduled()
                ? row.owner() + id.name()
                : null;
    }

    private static boolean isRunning(Slot row) {
        return ((Slot.Row) row).kind() == Slot.Kind.RUNNING;
    }

    private static long dueIn(Slot row) {
        return ((Slot.Row) row).dueIn();
    }

    private CompletableFuture<String> set(String hint, Object dueIn, String score) {
        return run(Script.HINT, hint, dueIn, score, "Y");
    }

    private CompletableFuture<String> run(Script script, Object... arguments) {
        return runner.ask(script, List.of(key), arguments);
    }
}
