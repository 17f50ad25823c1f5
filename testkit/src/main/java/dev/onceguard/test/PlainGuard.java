package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Steps;
import dev.onceguard.core.Doubts;
import dev.onceguard.core.Guard;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.Keyring;
import dev.onceguard.core.KnownTypes;
import dev.onceguard.core.MemoryTransactions;
import dev.onceguard.core.ResultJudge;
import dev.onceguard.core.Sealing;
import dev.onceguard.core.Settings;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.Trace;
import dev.onceguard.core.Transactions;
import dev.onceguard.core.budget.BufferBudget;
import dev.onceguard.core.journal.store.JournalKeeper;
import dev.onceguard.core.journal.store.JournalStore;
import dev.onceguard.core.journal.store.LateResults;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.core.steps.EarlierCalls;
import dev.onceguard.core.steps.Journals;
import dev.onceguard.core.steps.OldSteps;
import dev.onceguard.core.steps.Performer;
import dev.onceguard.core.steps.StepGuard;
import dev.onceguard.core.steps.StepRunner;
import dev.onceguard.core.steps.Undoer;
import dev.onceguard.method.DefaultIdempotencyGuard;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.store.TimedStore;
import dev.onceguard.store.memory.InProcessStore;
import dev.onceguard.store.memory.MemoryStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;

/** The guard with its default settings, wired by hand over a store in memory. All unit tests of a JVM share it, and its threads are daemons. */
final class PlainGuard {
    private static final Duration DAY = Duration.ofDays(1);
    private static final Settings SETTINGS =
            new Settings(DAY, DAY, Duration.ofSeconds(30), DAY, 0, 1, false, List.of());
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
