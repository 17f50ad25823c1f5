package dev.onceguard.autoconfigure;

import dev.onceguard.Steps;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.store.JournalKeeper;
import dev.onceguard.record.store.JournalStore;
import dev.onceguard.record.store.LateResults;
import dev.onceguard.record.store.Settlements;
import dev.onceguard.run.Doubts;
import dev.onceguard.run.Guard;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.StoreClient;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.EarlierCalls;
import dev.onceguard.steps.Journals;
import dev.onceguard.steps.OldSteps;
import dev.onceguard.steps.Performer;
import dev.onceguard.steps.StepGuard;
import dev.onceguard.steps.StepRunner;
import dev.onceguard.steps.Undoer;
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
