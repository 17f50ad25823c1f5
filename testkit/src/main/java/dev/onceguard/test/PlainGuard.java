package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Steps;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.DefaultIdempotencyGuard;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Sender;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Settings;
import dev.onceguard.run.Trace;
import dev.onceguard.store.rows.RowStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** The guard with its default settings, over a store in memory. All unit tests of a JVM share it, and its threads are daemons. */
final class PlainGuard {
    static final Engine ENGINE;
    static final IdempotencyGuard GUARD;
    static final Steps STEPS;

    static {
        Duration day = Duration.ofDays(1);
        Duration lease = Duration.ofSeconds(30);
        Settings settings = new Settings(
                day, day, day.multipliedBy(30), lease, day, day, 0, 1, 0, false, List.of(), List.of(), Sender.NONE);
        BufferBudget budget = new BufferBudget(Runtime.getRuntime().maxMemory() / 8);
        GuardEvents events = new GuardEvents((policy, submission) -> Trace.NONE);
        JsonValues json = new JsonValues(1 << 20, budget);
        ENGINE = new Engine(
                RowStore.inMemory(Long.MAX_VALUE),
                settings,
                new Engine.Surroundings(
                        events, budget, json, new MemoryTransactions(), Callable::call, List::of, event -> {}));
        GUARD = new DefaultIdempotencyGuard(
                ENGINE.guard,
                events,
                new ResultJudge(List.of()),
                json,
                () -> null,
                new CallSenders(withLogin -> Sender.NONE, () -> Sender.NONE));
        STEPS = new DefaultSteps(ENGINE.steps, json);
    }

    private PlainGuard() {}
}
