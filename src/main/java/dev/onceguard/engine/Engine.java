package dev.onceguard.engine;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.OperationEnded;
import dev.onceguard.TokenGenerator;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Found;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.Records;
import dev.onceguard.record.Stories;
import dev.onceguard.record.legacy.Legacy;
import dev.onceguard.record.legacy.OldSteps;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Claims;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.LateResults;
import dev.onceguard.run.Leases;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Runner;
import dev.onceguard.run.Settings;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.Announcer;
import dev.onceguard.steps.EarlierCalls;
import dev.onceguard.steps.Finisher;
import dev.onceguard.steps.Grants;
import dev.onceguard.steps.Memory;
import dev.onceguard.steps.Performer;
import dev.onceguard.steps.Resumer;
import dev.onceguard.steps.StepGuard;
import dev.onceguard.steps.StepRunner;
import dev.onceguard.steps.StoredValues;
import dev.onceguard.steps.Undoer;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The whole engine over one store, which it does not own. Its fields are the ways in. */
public final class Engine implements AutoCloseable {
    /**
     * What the engine takes from the application around it.
     *
     * @param resolvers asked for when a doubt is met, since one may well depend on the guard
     * @param listeners never throws
     */
    public record Surroundings(
            GuardEvents events,
            BufferBudget budget,
            StoredValues values,
            Transactions transactions,
            PlainTransactions plainTransactions,
            Supplier<List<DoubtResolver>> resolvers,
            Consumer<OperationEnded> listeners) {}

    public final BusinessTypes types = new BusinessTypes();
    public final KnownTypes known;
    public final TimedStore store;
    public final Records records;
    public final Guard guard;
    public final StepGuard steps;
    public final Inquiries inquiries;
    public final Settlements settlements;
    public final Resumer resumer;
    public final Finisher finisher;
    public final Stories stories;
    public final Census census;

    private final Backlog backlog = new Backlog();
    private final Keyring keys;
    private final Settings settings;
    private final GuardEvents events;
    private final Leases leases;
    private final Claims claims;
    private final OldSteps oldSteps;

    public Engine(Store rows, Settings settings, Surroundings around) {
        this.settings = settings;
        events = around.events();
        keys = new Keyring(settings.encryptionKeys());
        known = new KnownTypes(settings.retention());
        store = new TimedStore(rows, settings.storeTimeout());
        stories = new Stories(store, backlog, keys, settings.unfinishedRetention());
        records = new Records(store, backlog, keys, new Legacy(keys), stories, settings.runTime());
        leases = new Leases(settings);
        claims = new Claims(store, records, backlog, events, known, settings);
        oldSteps = new OldSteps(store, records);
        settlements = new Settlements(store, records, stories, around.resolvers());
        inquiries = new Inquiries(records, claims, known, events);

        Runner runner = new Runner(events, around.transactions(), settings.retryFor());
        EarlierCalls earlier = new EarlierCalls(around.values());
        StepRunner stepRunner =
                new StepRunner(runner, around.transactions(), earlier, oldSteps, around.values(), events);
        Grants grants = new Grants(
                new Keeper.Services(
                        records,
                        backlog,
                        leases,
                        new LateResults(records, backlog, events, settings.unfinishedRetention()),
                        events,
                        around.budget()),
                new Performer(new Undoer(stepRunner, earlier, around.values())));
        guard = new Guard(
                claims,
                new Bidder(claims, records, settlements, new Waiters(settings.waiters())),
                grants,
                runner,
                around.transactions(),
                events,
                known);
        steps = new StepGuard(
                stepRunner,
                new Memory(around.values()),
                around.transactions(),
                around.plainTransactions(),
                around.values());
        resumer = new Resumer(
                records,
                claims,
                grants,
                runner,
                new Announcer(records, backlog, around.listeners(), settings.lease()),
                events,
                settings.sender());
        census = new Census(settlements, store, this::attend);
        finisher = new Finisher(resumer, store, settings.finishingThreads(), census::start);
    }

    private void attend(Found unsettled) {
        finisher.attend(unsettled);
    }

    public TokenGenerator tokensFor(CallerResolver callers) {
        return new Tokens(store, records, backlog, claims, events, types, callers, settings);
    }

    /** Whether what it writes is encrypted. */
    public boolean seals() {
        return keys.seals();
    }

    /** The runs whose lease this instance holds. */
    public int running() {
        return leases.size();
    }

    /** Whether it runs nothing, and owes the store nothing. */
    public boolean isIdle() {
        return running() == 0 && pending() == 0;
    }

    /** The writes that the store has not confirmed. */
    public int pending() {
        return backlog.size();
    }

    @Override
    public void close() {
        finisher.stop();
        census.close();
        oldSteps.close();
        leases.close();
        backlog.close();
        store.close();
    }
}
