package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Steps;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.engine.Settlements;
import dev.onceguard.method.DefaultIdempotencyGuard;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.Sender;
import dev.onceguard.record.legacy.OldSteps;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.LateResults;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Settings;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.EarlierCalls;
import dev.onceguard.steps.Performer;
import dev.onceguard.steps.StepGuard;
import dev.onceguard.steps.StepRunner;
import dev.onceguard.steps.Undoer;
import dev.onceguard.store.TimedStore;
import dev.onceguard.store.rows.MemoryStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;

/** The guard with its default settings, wired by hand over a store in memory. All unit tests of a JVM share it, and its threads are daemons. */
final class PlainGuard {
    private static final Duration DAY = Duration.ofDays(1);
    private static final Settings SETTINGS =
            new Settings(DAY, DAY, Duration.ofSeconds(30), DAY, 0, 1, false, List.of(), Sender.NONE);
    private static final BufferBudget BUDGET =
            new BufferBudget(Runtime.getRuntime().maxMemory() / 8);
    private static final GuardEvents EVENTS = new GuardEvents((policy, submission) -> Trace.NONE);
    private static final Sealing SEALING = new Sealing(new Keyring(List.of()));

    static final TimedStore STORE =
            new TimedStore(new InProcessStore(new MemoryStore(Long.MAX_VALUE, System::currentTimeMillis)), DAY);
    private static final StoreClient CLIENT = new StoreClient(STORE, SETTINGS, EVENTS, BUDGET);
    static final JournalStore JOURNALS = new JournalStore(CLIENT, SEALING, SETTINGS);
    static final IdempotencyGuard GUARD;
    static final Steps STEPS;

    static {
        Duration life = DAY.multipliedBy(30);
        JsonValues json = new JsonValues(1 << 20, BUDGET);
        Doubts doubts = new Doubts(STORE, SEALING, List::of);
        Transactions transactions = new MemoryTransactions();
        AtomicReference<Performer> performer = new AtomicReference<>();
        Journals journals = new Journals(
                new JournalKeeper.Services(JOURNALS, CLIENT, new LateResults(JOURNALS, CLIENT, EVENTS, life), life),
                new Settlements(JOURNALS, CLIENT, doubts),
                SEALING,
                EVENTS,
                performer::get);
        Guard guard = new Guard(CLIENT, doubts, journals, SEALING, transactions, EVENTS, new KnownTypes(DAY), SETTINGS);
        EarlierCalls earlier = new EarlierCalls(JOURNALS, json);
        performer.set(new Performer(JOURNALS, new Undoer(guard, earlier, json, EVENTS)));
        StepRunner runner = new StepRunner(guard, earlier, new OldSteps(CLIENT, SEALING, false), json, EVENTS);
        GUARD = new DefaultIdempotencyGuard(guard, EVENTS, new ResultJudge(List.of()), json, () -> null);
        STEPS = new DefaultSteps(new StepGuard(journals, runner, transactions, Callable::call, json), json);
    }

    private PlainGuard() {}
}
