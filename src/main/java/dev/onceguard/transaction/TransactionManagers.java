package dev.onceguard.transaction;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.TransactionalStore;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.StringUtils;

/** Finds the transaction manager of a transactional run, which is the one that Spring would choose for its method. */
@RequiredArgsConstructor
final class TransactionManagers {
    private record Choice(String named, @Nullable Class<?> beanClass) {}

    private final Map<Choice, PlatformTransactionManager> chosen = new ConcurrentHashMap<>();
    private final Map<PlatformTransactionManager, Boolean> checked = new ConcurrentHashMap<>();
    private final BeanFactory beans;

    /** Those that are beans, and the one that a {@code TransactionManagementConfigurer} gives, which need not be. */
    Stream<PlatformTransactionManager> all() {
        return Stream.concat(beans.getBeanProvider(PlatformTransactionManager.class).stream(), configured().stream());
    }

    /** Throws an IllegalArgumentException if there is none. */
    PlatformTransactionManager of(TransactionAttribute settings, @Nullable WorkMethod method) {
        try {
            return chosen.computeIfAbsent(
                    new Choice(
                            requireNonNullElse(settings.getQualifier(), ""),
                            method == null ? null : method.beanClass()),
                    this::choose);
        } catch (NoSuchBeanDefinitionException e) {
            throw new IllegalArgumentException(
                    "transactional needs one transaction manager. Make one primary, or name it in @Transactional", e);
        }
    }

    private PlatformTransactionManager choose(Choice choice) {
        return choice.named().isEmpty()
                ? ofClass(choice.beanClass())
                        .or(this::configured)
                        .orElseGet(() -> beans.getBean(PlatformTransactionManager.class))
                : qualified(choice.named());
    }

    /** A class's qualifier may also be there for another purpose. */
    private Optional<PlatformTransactionManager> ofClass(@Nullable Class<?> beanClass) {
        try {
            return Optional.ofNullable(beanClass)
                    .map(BeanFactoryAnnotationUtils::getQualifierValue)
                    .filter(StringUtils::hasLength)
                    .map(this::qualified);
        } catch (NoSuchBeanDefinitionException none) {
            return Optional.empty();
        }
    }

    /** What a {@code TransactionManagementConfigurer} has made the default. */
    private Optional<PlatformTransactionManager> configured() {
        return Optional.ofNullable(
                        beans.getBeanProvider(TransactionInterceptor.class).getIfUnique())
                .map(TransactionInterceptor::getTransactionManager)
                .filter(PlatformTransactionManager.class::isInstance)
                .map(PlatformTransactionManager.class::cast);
    }

    private PlatformTransactionManager qualified(String qualifier) {
        return BeanFactoryAnnotationUtils.qualifiedBeanOfType(beans, PlatformTransactionManager.class, qualifier);
    }

    /** Managers do not say which database is theirs, so this opens a transaction and looks. It gives nothing while that is down. */
    Optional<Boolean> isStores(PlatformTransactionManager manager, TransactionalStore store) {
        if (!checked.containsKey(manager)) {
            TransactionTemplate trial = new TransactionTemplate(manager);
            trial.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            // It must neither flush nor clear an EntityManager that is open, as a commit or a rollback of any other
            // would.
            trial.setReadOnly(true);
            try {
                checked.put(manager, Boolean.TRUE.equals(trial.execute(status -> store.sharesTransaction())));
            } catch (CannotCreateTransactionException databaseIsDown) {
                return Optional.empty();
            }
        }
        return Optional.ofNullable(checked.get(manager));
    }
}
