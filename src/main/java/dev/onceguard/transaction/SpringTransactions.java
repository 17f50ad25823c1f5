package dev.onceguard.transaction;

import static java.util.Objects.requireNonNullElseGet;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.RunTransaction;
import dev.onceguard.run.Transactions;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import dev.onceguard.store.TransactionalStore;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Function;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Reads a method's {@code @Transactional}, and gives each run the transaction side that its policy asks for. */
@CommonsLog
public final class SpringTransactions implements Transactions, SmartInitializingSingleton {
    private final TransactionManagers managers;
    private final SingletonSupplier<TransactionAttributeSource> attributes;
    private final MemoryTransactions inMemory = new MemoryTransactions();
    private final SingletonSupplier<Boolean> hasManager;
    private final Store store;
    private final GuardEvents events;

    public SpringTransactions(Store store, GuardEvents events, BeanFactory beans) {
        this.store = store;
        this.events = events;
        this.managers = new TransactionManagers(beans);
        this.hasManager = SingletonSupplier.of(() -> managers.all().findAny().isPresent());
        // The application's own source knows its default rollback rules.
        this.attributes = SingletonSupplier.of(() -> beans.getBeanProvider(TransactionAttributeSource.class)
                .getIfUnique(() -> new AnnotationTransactionAttributeSource(false)));
    }

    /** No post-processor has seen a manager that was made very early, or that is no bean. */
    @Override
    public void afterSingletonsInstantiated() {
        managers.all().forEach(CommitListener::follow);
    }

    @Override
    public void check(Policy policy, @Nullable WorkMethod method) {
        TransactionAttribute declared = declared(method);
        Assert.isTrue(
                !policy.undoes()
                        || declared == null
                        || declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED
                        || declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NEVER,
                "undoFor and finishWithin work through steps, which cannot run inside its @Transactional. Remove that, and use withTransactional on the step that writes");
        if (policy.transactional()) {
            checkTransactional(requireNonNullElseGet(declared, DefaultTransactionAttribute::new), method);
            if (store.endsWithProcess()) {
                inMemory.check(policy, method);
            }
        } else if (method != null && declared != null && !declared.isReadOnly()) {
            warnOfCommittingExceptions(method.method(), declared);
        }
    }

    private void checkTransactional(TransactionAttribute settings, @Nullable WorkMethod method) {
        Assert.isTrue(store instanceof TransactionalStore || store.endsWithProcess(), NEEDS_JDBC);
        // Claims are made on the store's own threads, which a router sends to its default database.
        Assert.isTrue(
                !(store instanceof TransactionalStore database && database.isRouted()),
                "transactional needs the work and its record in one database, which a routing DataSource does not"
                        + " promise. Use @Transactional without transactional. If its other databases are only"
                        + " replicas, make their pools read-only");
        int propagation = settings.getPropagationBehavior();
        Assert.isTrue(
                !settings.isReadOnly()
                        && (propagation == TransactionDefinition.PROPAGATION_REQUIRED
                                || propagation == TransactionDefinition.PROPAGATION_MANDATORY),
                "its @Transactional would keep the work out of the record's transaction. Use the default propagation, and not readOnly");
        if (runsWithoutManager()) {
            return;
        }
        PlatformTransactionManager manager = managers.of(settings, method);
        // Plain code is checked as it runs, when a second transaction could starve the pool.
        if (method != null && store instanceof TransactionalStore database) {
            Assert.isTrue(
                    managers.isStores(manager, database).orElse(true),
                    "transactional needs the work and its record in one database, but the transaction manager that"
                            + " Spring chooses for it is not on the store's DataSource. Use @Transactional without"
                            + " transactional, or name the store's manager, as in @Transactional(\"transactionManager\")");
        }
    }

    private static void warnOfCommittingExceptions(Method method, TransactionAttribute declared) {
        for (Class<?> type : method.getExceptionTypes()) {
            // Rollback rules can only be asked about an instance, which an abstract class cannot give.
            Class<?> concrete = type;
            while (Modifier.isAbstract(concrete.getModifiers())) {
                concrete = concrete.getSuperclass();
            }
            Throwable sample = (Throwable) new SpringObjenesis().newInstance(concrete);
            if (!(sample instanceof RuntimeException || sample instanceof Error) && !declared.rollbackOn(sample)) {
                log.warn(ClassUtils.getQualifiedMethodName(method) + " declares " + type.getName()
                        + ", for which its @Transactional commits. Such a run ends in doubt, unless its client gets a 4xx."
                        + " To roll back and free the key, add rollbackFor = " + type.getSimpleName() + ".class.");
            }
        }
    }

    @Override
    public @Nullable Transactions ofSteps() {
        if (store.endsWithProcess()) {
            return this;
        }
        if (!hasManager.obtain()) {
            return null;
        }
        PlatformTransactionManager manager = managers.of(new DefaultTransactionAttribute(), null);
        return store instanceof TransactionalStore database
                        && !database.isRouted()
                        && managers.isStores(manager, database).orElse(false)
                ? this
                : new PlainStepTransactions(manager);
    }

    @Override
    public boolean isOpen() {
        return RunsInTransaction.isTransactionOpen() && !CommitListener.isAfterCommit();
    }

    @Override
    public @Nullable OperationRecord uncommitted(RecordId id) {
        RunsInTransaction runs = RunsInTransaction.current();
        return runs == null ? null : runs.uncommitted(id);
    }

    @Override
    public RunTransaction of(Run run, @Nullable WorkMethod method) {
        TransactionAttribute declared = declared(method);
        if (!run.policy().transactional()) {
            return new ApplicationTransactions(
                    run, method, declared, RunsInTransaction.isTransactionOpen() ? RunsInTransaction::join : null);
        }
        if (runsWithoutManager()) {
            return inMemory.of(run, method);
        }
        TransactionAttribute settings = requireNonNullElseGet(declared, DefaultTransactionAttribute::new);
        return new GuardTransaction(
                run,
                store instanceof TransactionalStore database ? database : null,
                managers.of(settings, method),
                settings,
                events);
    }

    /** No transactional run is reactive. */
    @Override
    public Transactions in(Function<Object, @Nullable Object> context) {
        return new ContextTransactions(context, this::declared);
    }

    /** A test on the memory store may have no database at all. */
    private boolean runsWithoutManager() {
        return store.endsWithProcess() && !hasManager.obtain();
    }

    private @Nullable TransactionAttribute declared(@Nullable WorkMethod method) {
        return method == null ? null : attributes.obtain().getTransactionAttribute(method.method(), method.beanClass());
    }
}
