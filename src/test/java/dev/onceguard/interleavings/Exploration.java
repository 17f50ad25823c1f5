package dev.onceguard.interleavings;

import dev.onceguard.record.Cancelling;
import dev.onceguard.record.StepRules;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Visits every state that the rules allow, nearest first, until one breaks a promise. */
final class Exploration {
    private record Arrival(@Nullable World from, String move) {}

    private final Map<World, Arrival> seen = new HashMap<>();
    private final Deque<World> open = new ArrayDeque<>();
    private final Rules rules;
    private final List<StepRules> steps;

    /** The promise that was broken and the shortest history that breaks it, or empty. */
    final String violation;

    Exploration(Rules rules) {
        this(rules, "");
    }

    /** It goes past any violation that does not start with those words. */
    Exploration(Rules rules, String sought) {
        this.rules = rules;
        this.steps = rules.steps();
        reach(null, "start", World.first(rules));
        while (!open.isEmpty()
                && (open.peek().violation() == null || !open.peek().violation().startsWith(sought))) {
            expand(open.remove());
        }
        violation = open.isEmpty() ? "" : open.peek().violation() + ": " + history(open.peek());
    }

    Set<World> states() {
        return seen.keySet();
    }

    /** Each kind of move that led to a new state. */
    Set<String> moves() {
        return seen.values().stream()
                .map(Arrival::move)
                .distinct()
                .map(move -> move.replaceFirst("try \\d at \\w+ ", ""))
                .collect(Collectors.toSet());
    }

    private void expand(World world) {
        BiConsumer<String, World> next = (move, to) -> reach(world, move, to);
        List<Moves> all = world.tries().stream()
                .map(self -> new Moves(rules, steps, world, self, next))
                .toList();
        Optional<Moves> unseen = all.stream().filter(Moves::isPrivate).findFirst();
        if (unseen.isPresent()) {
            // Any other order leads to the same states.
            unseen.get().all();
            return;
        }
        all.forEach(Moves::all);
        for (Effect.Flying call : world.flying()) {
            next.accept("a call lands late", world.without(call).landing(call.effect()));
            next.accept("a call is lost", world.without(call));
        }
        if (rules.finishes()) {
            Journal cancelled = world.journal() == null
                    ? Cancelling.barring(Try.REQUEST, Duration.ofMillis(100), 0, world.now())
                    : world.journal().phase() == Journal.Phase.CANCELLED
                            ? null
                            : Cancelling.cancelled(world.journal(), world.now());
            if (cancelled != null) {
                next.accept("the client cancels", world.storing(cancelled));
            }
        }
        long then = world.now() + 1;
        if (then <= rules.ticks()
                && world.flying().stream().allMatch(call -> then < call.limit())
                && world.tries().stream()
                        .allMatch(self -> self.at() != Try.At.CALL
                                || steps.get(self.step()).transactional()
                                || then < self.limit())) {
            next.accept("time passes", world.withNow(then));
        }
    }

    private void reach(@Nullable World from, String move, World to) {
        if (seen.putIfAbsent(to, new Arrival(from, move.intern())) == null) {
            open.add(to);
        }
    }

    private String history(World last) {
        Arrival arrival = seen.get(last);
        return arrival.from() == null ? arrival.move() : history(arrival.from()) + "; " + arrival.move();
    }
}
