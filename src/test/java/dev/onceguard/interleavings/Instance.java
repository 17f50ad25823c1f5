package dev.onceguard.interleavings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.record.Found;
import dev.onceguard.record.Sender;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Settings;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.Finishable;
import dev.onceguard.steps.StoredValues;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A real engine behind a link of its own, in an application whose values are all text. */
final class Instance implements StoredValues, Finishable {
    enum Fault {
        CUT_LINK,
        SLOW_CALL,
        FAILED_CALL,
        FAILED_LOOKUP,
        FAILED_START
    }

    static final Duration LEASE = Duration.ofSeconds(3);

    /** Longer than any history. The link has the timeout. */
    private static final Duration LONG = Duration.ofDays(1);

    final String name;
    final History history;
    final Link link;
    final Engine engine;
    private final BufferBudget budget = new BufferBudget(1 << 24);

    /** Each instance has its own mix, since a rare history needs much of one fault and none of the others. */
    private final Map<Fault, Integer> percents = new EnumMap<>(Fault.class);

    /** If it is given weaknesses, it has those often and other faults seldom. */
    Instance(String name, History history, List<Fault> weaknesses) {
        this.name = name;
        this.history = history;
        for (Fault fault : Fault.values()) {
            int drawn = List.of(0, 0, 10, 25, 50).get(history.scheduler.upTo(4));
            percents.put(fault, weaknesses.isEmpty() ? drawn : weaknesses.contains(fault) ? 60 : drawn / 10);
        }
        link = new Link(this, history.scheduler, history.rows);
        engine = new Engine(
                link,
                new Settings(LONG, LONG, LONG, LEASE, LONG, LONG, 1, 1, 0, false, List.of(), List.of(), Sender.NONE),
                new Engine.Surroundings(
                        new GuardEvents((policy, submission) -> Trace.NONE),
                        budget,
                        this,
                        new Transactions() {},
                        Callable::call,
                        List::of,
                        history.promises::told));
        engine.guard.serve(policy());
        engine.resumer.add(this);
    }

    boolean suffers(Fault fault) {
        return history.scheduler.now() < History.CALM && history.scheduler.chance(percents.getOrDefault(fault, 0));
    }

    String describe(RecordId id, Slot slot) {
        Found found = engine.records.open(id, slot, 0).join();
        return found.state()
                + (found.record().plan() == null ? "" : " with a plan")
                + found.record().entries().all().stream()
                        .map(entry -> entry.name() + " " + entry.state())
                        .collect(joining(", ", " [", "]"));
    }

    @Override
    public Policy policy() {
        return history.design.policy();
    }

    @Override
    public Finishable.Call callFor(String caller) {
        return new Checkout(this, name + "'s background", true);
    }

    @Override
    public BufferBudget.Account openAccount() {
        return budget.open();
    }

    @Override
    public Answer keep(@Nullable Object value, Type type, BufferBudget.Account account) {
        return answer(value);
    }

    @Override
    public String recall(Answer kept, Type type) {
        return new String(kept.bytes(), UTF_8);
    }

    static Answer answer(@Nullable Object value) {
        return new Answer(String.valueOf(value).getBytes(UTF_8));
    }

    @Override
    public Optional<String> misfit(Answer kept, Type type) {
        return Optional.empty();
    }
}
