package dev.onceguard.interleavings;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * One state of the store, the outside world and the tries.
 *
 * @param journal null while the key is free
 * @param undone the stock remembers these keys, as the manual requires of whoever takes keys
 */
@With
record World(
        @Nullable Journal journal,
        long now,
        List<Try> tries,
        Set<Effect> books,
        Set<String> undone,
        Set<Effect.Flying> flying,
        int faults) {
    static World first(Rules rules) {
        return new World(
                null,
                0,
                IntStream.range(0, rules.tries()).mapToObj(Try::waiting).toList(),
                Set.of(),
                Set.of(),
                Set.of(),
                rules.faults());
    }

    World with(Try changed) {
        List<Try> all = new ArrayList<>(tries);
        all.set(changed.id(), changed);
        return withTries(all);
    }

    World storing(Journal next) {
        return withJournal(next.phase() == Journal.Phase.FREED ? null : next);
    }

    World faulty() {
        return withFaults(faults - 1);
    }

    World landing(Effect effect) {
        return effect.step().equals(Rules.RESERVE) && (has(effect.key()) || undone.contains(effect.key()))
                ? this
                : withBooks(plus(books, effect));
    }

    World sending(Effect effect, long limit) {
        return withFlying(plus(flying, new Effect.Flying(effect, limit)));
    }

    World without(Effect.Flying call) {
        Set<Effect.Flying> rest = new HashSet<>(flying);
        rest.remove(call);
        return withFlying(rest);
    }

    World undoing(String key) {
        return withUndone(plus(undone, key))
                .withBooks(books.stream()
                        .filter(effect -> !effect.key().equals(key))
                        .collect(Collectors.toSet()));
    }

    boolean has(String key) {
        return books.stream().anyMatch(effect -> effect.key().equals(key));
    }

    long count(String step) {
        return books.stream().filter(effect -> effect.step().equals(step)).count();
    }

    private static <T> Set<T> plus(Set<T> some, T more) {
        Set<T> all = new HashSet<>(some);
        all.add(more);
        return all;
    }

    /** Returns the promise that this state breaks, or null. */
    @Nullable
    String violation() {
        if (count(Rules.CHARGE) > 1 || count(Rules.SAVE) > 1) {
            return "an effect stands twice";
        }
        if (count(Rules.SAVE) == 1 && count(Rules.CHARGE) + count(Rules.RESERVE) < 2) {
            return "an order lacks its charge or its reservation";
        }
        boolean done = journal != null && journal.hasSucceeded();
        if (done && count(Rules.SAVE) == 0) {
            return "it is done with no order";
        }
        if (journal != null && !journal.isUnderWay() && !done && !books.isEmpty()) {
            return "something stands after it was undone";
        }
        return !books.isEmpty() && !done && (journal == null || !journal.isOpen()) ? "an effect is out of sight" : null;
    }
}
