package dev.onceguard.transaction;

import dev.onceguard.run.PlainTransactions;
import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;

/** A transaction of the application's manager, which rolls back on any exception as a guarded step's does. */
@RequiredArgsConstructor
public final class TemplateTransactions implements PlainTransactions {
    private final BeanFactory beans;

    @Override
    public @Nullable Object within(Callable<?> work) throws Exception {
        PlatformTransactionManager manager =
                beans.getBeanProvider(PlatformTransactionManager.class).getIfAvailable();
        if (manager == null) {
            // An application's test may run with no database at all.
            return work.call();
        }
        TransactionStatus status = manager.getTransaction(null);
        Object result;
        try {
            result = work.call();
        } catch (Throwable e) {
            manager.rollback(status);
            throw e;
        }
        manager.commit(status);
        return result;
    }
}
