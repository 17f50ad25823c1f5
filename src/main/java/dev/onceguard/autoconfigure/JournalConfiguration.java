package dev.onceguard.autoconfigure;

import dev.onceguard.Steps;
import dev.onceguard.core.Doubts;
import dev.onceguard.core.Guard;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.PlainTransactions;
import dev.onceguard.core.Sealing;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.Transactions;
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
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.json.JsonValues;
import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;

/** Wires journals and steps. */
@Configuration(proxyBeanMethods = false)
class JournalConfiguration {
    @Bean
    JournalStore onceguardJournalStore(StoreClient store, Sealing sealing, OnceguardProperties properties) {
        return new JournalStore(store, sealing, properties.settings());
    }

    @Bean
    Settlements onceguardSettlements(JournalStore journals, StoreClient store, Doubts doubts) {
        return new Settlements(journals, store, doubts);
    }

    @Bean
    Journals onceguardJournals(
            JournalStore journals,
            StoreClient store,
            Settlements settlements,
            Sealing sealing,
            GuardEvents events,
            ObjectProvider<Performer> performer,
            OnceguardProperties properties) {
        Duration life = properties.unfinishedRetention();
        return new Journals(
                new JournalKeeper.Services(journals, store, new LateResults(journals, store, events, life), life),
                settlements,
                sealing,
                events,
                SingletonSupplier.of(performer::getObject));
    }

    @Bean
    EarlierCalls onceguardEarlierCalls(JournalStore journals, JsonValues json) {
        return new EarlierCalls(journals, json);
    }

    @Bean
    StepRunner onceguardStepRunner(
            Guard guard,
            EarlierCalls earlier,
            StoreClient store,
            Sealing sealing,
            JsonValues json,
            GuardEvents events,
            OnceguardProperties properties) {
        return new StepRunner(guard, earlier, new OldSteps(store, sealing, properties.readOldSteps()), json, events);
    }

    @Bean
    Performer onceguardPerformer(
            Guard guard, JournalStore journals, EarlierCalls earlier, JsonValues json, GuardEvents events) {
        return new Performer(journals, new Undoer(guard, earlier, json, events));
    }

    @Bean
    Steps onceguardSteps(
            Journals journals, StepRunner runner, Transactions transactions, PlainTransactions plain, JsonValues json) {
        return new DefaultSteps(new StepGuard(journals, runner, transactions, plain, json), json);
    }
}
