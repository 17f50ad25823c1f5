package dev.onceguard.core;

import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.CollectionUtils;

/** Tells the runs inside one transaction how it ends. */
final class TransactionWatch implements TransactionSynchronization {
    private final List<Run> runs = new ArrayList<>();
    private final Map<RecordId, Run> latest = new HashMap<>();

    /** How many runs there were when each savepoint was set. One that is older than this watch had none. */
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>();

    private static boolean isActive() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
    }

    private static @Nullable TransactionWatch current() {
        return isActive()
                ? CollectionUtils.findValueOfType(
                        TransactionSynchronizationManager.getSynchronizations(), TransactionWatch.class)
                : null;
    }

    /** Returns false if this thread has no transaction. */
    static boolean watch(Run run) {
        if (!isActive()) {
            return false;
        }
        TransactionWatch watch = current();
        if (watch == null) {
            watch = new TransactionWatch();
            TransactionSynchronizationManager.registerSynchronization(watch);
        }
        watch.runs.add(run);
        watch.latest.put(run.claim.id(), run);
        return true;
    }

    static @Nullable FoundRecord uncommitted(RecordId id) {
        TransactionWatch watch = current();
        Run run = watch == null ? null : watch.latest.get(id);
        return run == null ? null : run.uncommitted();
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, runs.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        runs.subList(savepoints.getOrDefault(savepoint, 0), runs.size())
                .forEach(run -> run.transactionEnded(Run.Around.ROLLED_BACK));
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        runs.forEach(Run::beforeCommit);
    }

    @Override
    public void afterCompletion(int status) {
        Run.Around how =
                switch (status) {
                    case STATUS_COMMITTED -> Run.Around.COMMITTED;
                    case STATUS_ROLLED_BACK -> Run.Around.ROLLED_BACK;
                    default -> Run.Around.UNKNOWN;
                };
        runs.forEach(run -> run.transactionEnded(how));
    }
}
