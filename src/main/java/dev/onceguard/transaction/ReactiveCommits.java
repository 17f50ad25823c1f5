package dev.onceguard.transaction;

import static java.util.Objects.requireNonNull;

import dev.onceguard.run.Commits;
import dev.onceguard.run.Evidence;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;

/**
 * Tells the run that began a reactive transaction how that ended. Spring's listeners are not given the Reactor context, which
 * alone says whose transaction it is. So this stands between the manager and its own {@code doBegin} and {@code doCommit}.
 */
final class ReactiveCommits implements MethodInterceptor, TransactionExecutionListener {
    /** By the manager's transaction objects. Weak, since Spring may never say that one has ended. */
    private final Map<Object, Commits> owners = Collections.synchronizedMap(new WeakHashMap<>());

    private ReactiveCommits() {}

    /** Returns the manager to use in its place, which is of the same class. */
    static Object follow(Object bean) {
        if (!(bean instanceof AbstractReactiveTransactionManager manager)) {
            return bean;
        }
        Savepoint.checkFields();
        ReactiveCommits commits = new ReactiveCommits();
        manager.addListener(commits);
        if (Modifier.isFinal(manager.getClass().getModifiers())) {
            return manager;
        }
        ProxyFactory factory = new ProxyFactory(manager);
        factory.setProxyTargetClass(true);
        // Or Spring would warn of the final methods. Those run on the proxy, which therefore gets the manager's fields.
        factory.setOptimize(true);
        factory.addAdvice(commits);
        Object proxy = factory.getProxy(manager.getClass().getClassLoader());
        ReflectionUtils.shallowCopyFieldState(manager, proxy);
        return proxy;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object result = call.proceed();
        return switch (call.getMethod().getName()) {
            case "doBegin" -> begun((Mono<?>) requireNonNull(result), requireNonNull(call.getArguments()[1]));
            case "doCommit" ->
                committing((Mono<?>) requireNonNull(result), (GenericReactiveTransaction)
                        requireNonNull(call.getArguments()[1]));
            default -> result;
        };
    }

    /** Blocking work that subscribes to a transaction gives it no context, but begins it on its own thread. */
    private Mono<?> begun(Mono<?> begin, Object transaction) {
        return Mono.deferContextual(context -> {
            owners.put(transaction, context.<Evidence>getOrEmpty(Evidence.class).orElseGet(Evidence::current).commits);
            return begin;
        });
    }

    /** It is unknown from when it is sent, so that it stays so if no end is ever heard of. */
    private Mono<?> committing(Mono<?> commit, GenericReactiveTransaction transaction) {
        Commits commits = owners.get(transaction.getTransaction());
        if (commits == null || transaction.isReadOnly() || transaction.isNested()) {
            return commit;
        }
        return commit.doFirst(commits::unknown)
                .doOnSuccess(nothing -> {
                    commits.committed();
                    commits.known();
                })
                .doOnError(CommitFailures::isRefusal, refusal -> commits.known());
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        Savepoint.of(transaction).ifPresent(ReactiveRuns::rolledBackTo);
        Commits commits = owners.get(((GenericReactiveTransaction) transaction).getTransaction());
        if (commits != null) {
            commits.shelterStatements();
        }
    }
}
