package dev.onceguard.run;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Lets transactional work run on the memory store where there is no transaction manager, so that it can be tested. */
@CommonsLog
public final class MemoryTransactions implements Transactions {
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    @Override
    public void check(Policy policy, @Nullable WorkMethod method) {
        if (policy.transactional() && warned.add(policy.type())) {
            log.warn("Transactional work of " + policy.type() + " runs on the memory store, where its record and"
                    + " its writes are not atomic. This is for tests only: elsewhere, set onceguard.store=jdbc.");
        }
    }

    @Override
    public Transactions ofSteps() {
        return this;
    }

    @Override
    public RunTransaction of(Run run, @Nullable WorkMethod method) {
        return run.policy().transactional() ? new EmptyTransaction(run) : Transactions.super.of(run, method);
    }

    /** Holds nothing, but ends as a real one would, so that the record gets the same verdict. */
    private record EmptyTransaction(Run run) implements RunTransaction {
        @Override
        public void workEnded(WorkEnd end, @Nullable Throwable thrown) {
            // The run itself commits or rolls back.
        }

        @Override
        public void commit() {
            run.transactionEnded(TransactionEnd.COMMITTED);
        }

        @Override
        public void rollBack() {
            run.transactionEnded(TransactionEnd.ROLLED_BACK);
        }
    }
}
