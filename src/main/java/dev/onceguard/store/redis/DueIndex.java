package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.Claim;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A sorted set of hints at the journals that may be due. On Cluster it cannot change together with a record, so a hint is
 * written before its journal and removed after it, and the journal alone says what is due. A hint names an owner too, so
 * that what one try removes is never another's.
 */
@RequiredArgsConstructor
final class DueIndex {
    /** How long a hint waits for a journal that nobody runs, before it is first looked at. */
    private static final long GRACE = 10_000;

    /** A hint with no journal may be early, so it is removed only at a second look. The half in its score marks the first. */
    private static final String SECOND_LOOK = Store.MARKER_LIFE.toMillis() + ".5";

    private static final String ANY = "";
    private static final String NEVER = "";

    private record Hint(String text, String score) {
        RecordId record() {
            return new RecordId(text.substring(36));
        }
    }

    private final ScriptRunner runner;
    private final String key;
    private final Function<RecordId, CompletableFuture<Slot>> find;

    /** Makes the swap, with the hints that it needs around it. Nobody waits for those that follow it. */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<Boolean> around(RecordId id, Slot seen, Slot next, Supplier<CompletableFuture<Boolean>> swap) {
        String old = hint(id, seen);
        String hint = hint(id, next);
        if (old == null && hint == null) {
            return swap.get();
        }
        CompletableFuture<?> first = hint == null || hint.equals(old)
                ? completedFuture(true)
                : run(Script.HINT, hint, isRunning(next) ? dueIn(next) : Math.max(GRACE, dueIn(next)), ANY, "G")
                        .exceptionally(failure -> {
                            throw new StoreException(
                                    String.valueOf(
                                            StoreException.from(failure, false).getMessage()),
                                    false);
                        });
        return first.thenCompose(hinted -> swap.get()).thenApply(swapped -> {
            if (swapped && hint != null && !isRunning(next)) {
                set(hint, dueIn(next), ANY);
            }
            if (swapped && old != null && !old.equals(hint)) {
                set(old, NEVER, ANY);
            }
            if (!swapped && hint != null && !hint.equals(old) && isRunning(next) && !(seen instanceof Slot.Owned)) {
                // A bid that has lost.
                set(hint, NEVER, ANY);
            }
            return swapped;
        });
    }

    CompletableFuture<?> remove(Claim claim) {
        return set(claim.owner() + claim.id().name(), NEVER, ANY);
    }

    CompletableFuture<List<RecordId>> due(int count, Set<RecordId> except) {
        return run(Script.DUE, count + except.size())
                .thenCompose(reply -> {
                    String[] words = StringUtils.tokenizeToStringArray(reply, " ");
                    return Stages.all(IntStream.range(0, words.length / 2)
                            .mapToObj(i -> new Hint(words[2 * i], words[2 * i + 1]))
                            .filter(hint -> !except.contains(hint.record()))
                            .limit(count)
                            .map(this::checked)
                            .toList());
                })
                .thenApply(found -> found.stream().flatMap(Optional::stream).toList());
    }

    /** Gives the hint's record if that is due, and otherwise corrects the hint. */
    private CompletableFuture<Optional<RecordId>> checked(Hint hint) {
        return find.apply(hint.record()).thenCompose(slot -> {
            boolean stands = hint.text().equals(hint(hint.record(), slot));
            return stands && dueIn(slot) <= 0
                    ? completedFuture(Optional.of(hint.record()))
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
                .thenCompose(removed -> run(Script.DUE, 1))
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

    private static @Nullable String hint(RecordId id, Slot slot) {
        return slot instanceof Slot.Versioned journal && journal.isScheduled() ? journal.owner() + id.name() : null;
    }

    private static boolean isRunning(Slot journal) {
        return ((Slot.Versioned) journal).state() == RecordState.RUNNING;
    }

    private static long dueIn(Slot journal) {
        return ((Slot.Versioned) journal).dueIn();
    }

    private CompletableFuture<String> set(String hint, Object dueIn, String score) {
        return run(Script.HINT, hint, dueIn, score, "Y");
    }

    private CompletableFuture<String> run(Script script, Object... arguments) {
        return runner.run(ScriptCall.of(script, List.of(key), arguments)).thenApply(reply -> new String(reply, UTF_8));
    }
}
