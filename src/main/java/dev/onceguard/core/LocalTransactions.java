package dev.onceguard.core;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TransactionalStore;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/** Opens the transaction of a transactional run, or joins its caller's. The method's own {@code @Transactional} joins it. */
@CommonsLog
@RequiredArgsConstructor
public final class LocalTransactions {
    private final AnnotationTransactionAttributeSource annotations = new AnnotationTransactionAttributeSource(false);
    private final Map<String, PlatformTransactionManager> managers = new ConcurrentHashMap<>();
    private final TransactionalStore store;
    private final BeanFactory beans;

    void check(Policy policy) {
        TransactionAttribute settings = settings(policy);
        int propagation = settings.getPropagationBehavior();
        Assert.isTrue(
                !settings.isReadOnly()
                        && (propagation == TransactionDefinition.PROPAGATION_REQUIRED
                                || propagation == TransactionDefinition.PROPAGATION_MANDATORY),
                "its @Transactional would keep the work out of the record's transaction. Use the default propagation, and not readOnly");
        try {
            manager(settings);
        } catch (NoSuchBeanDefinitionException e) {
            throw new IllegalArgumentException(
                    "transactional needs one transaction manager. Make one primary, or name it in @Transactional", e);
        }
    }

    Open open(Policy policy) {
        TransactionAttribute settings = settings(policy);
        PlatformTransactionManager manager = manager(settings);
        Open open;
        try {
            // In an after-commit listener the old transaction is over but still bound. Work that joined it could be
            // neither committed nor rolled back.
            boolean leftOver = TransactionSynchronizationManager.isActualTransactionActive()
                    && !TransactionSynchronizationManager.isSynchronizationActive();
            if (leftOver) {
                DefaultTransactionAttribute fresh = new DefaultTransactionAttribute(settings);
                fresh.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
                settings = fresh;
            }
            open = new Open(store, manager, manager.getTransaction(settings));
        } catch (CannotCreateTransactionException e) {
            throw unavailable(e);
        }
        if (!store.sharesTransaction() || !TransactionSynchronizationManager.isSynchronizationActive()) {
            open.rollBack();
            throw new IllegalStateException("A transactional run of " + policy.type()
                    + " needs a transaction manager on the store's own DataSource");
        }
        return open;
    }

    private TransactionAttribute settings(Policy policy) {
        Method method = policy.method();
        TransactionAttribute declared =
                method == null ? null : annotations.getTransactionAttribute(method, method.getDeclaringClass());
        return declared != null ? declared : new DefaultTransactionAttribute();
    }

    private PlatformTransactionManager manager(TransactionAttribute settings) {
        return managers.computeIfAbsent(
                requireNonNullElse(settings.getQualifier(), ""),
                name -> name.isEmpty()
                        ? beans.getBean(PlatformTransactionManager.class)
                        : BeanFactoryAnnotationUtils.qualifiedBeanOfType(
                                beans, PlatformTransactionManager.class, name));
    }

    private static IdempotencyException unavailable(RuntimeException cause) {
        log.warn("A transactional run lost its database: "
                + StoreException.from(cause, true).getMessage());
        return new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
    }

    record Open(TransactionalStore store, PlatformTransactionManager manager, TransactionStatus status) {
        /** Spring does not call a callback that was registered while it was already calling them. */
        boolean missesBeforeCommit() {
            return !status.isNewTransaction() && Judge.frames(new Throwable(), "processCommit") > 0;
        }

        void flush() {
            status.flush();
        }

        /** When the result is unknown, the client is told to retry: the record then says whether it happened. */
        void commit() {
            try {
                manager.commit(status);
            } catch (RuntimeException e) {
                throw e instanceof StoreException || Judge.isUnknownCommit(e) ? unavailable(e) : e;
            }
        }

        void rollBack() {
            try {
                if (!status.isCompleted()) {
                    manager.rollback(status);
                }
            } catch (RuntimeException e) {
                log.warn("A rollback failed, which leaves it to the database: "
                        + StoreException.from(e, true).getMessage());
            }
        }
    }
}
