package dev.onceguard.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Transaction managers whose commits fail as those of other databases do, and whose rollbacks then succeed. */
class FailedCommitTest {
    @AutoClose
    static final App app = App.start(Work.class, "onceguard.store=memory");

    /** It is asked within the commit, as a driver makes its exception. */
    private static volatile Supplier<RuntimeException> failure;

    private final Job job = Job.create();

    static class Blocking extends AbstractPlatformTransactionManager {
        private static final long serialVersionUID = 1L;

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            throw failure.get();
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    static class Reactive extends AbstractReactiveTransactionManager {
        private static final long serialVersionUID = 1L;

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return new Object();
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.delay(Duration.ofMillis(1))
                    .mapNotNull(later -> failure.get())
                    .flatMap(Mono::error);
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }

    @EnableAutoConfiguration
    @Import({Blocking.class, Reactive.class})
    @RestController
    @RequiredArgsConstructor
    static class Work {
        private final Blocking blocking;
        private final Reactive reactive;

        @Idempotent("commit")
        @PostMapping("/{manager}")
        void commit(@PathVariable String manager, @RequestHeader("Job") String job) {
            Job.named(job).run("");
            switch (manager) {
                case "bean" -> new TransactionTemplate(blocking).executeWithoutResult(status -> {});
                case "unseen" -> new TransactionTemplate(new Blocking()).executeWithoutResult(status -> {});
                case "reactive" ->
                    TransactionalOperator.create(reactive)
                            .transactional(Mono.empty())
                            .block();
                default ->
                    TransactionalOperator.create(new Reactive())
                            .transactional(Mono.empty())
                            .block();
            }
        }

        @Idempotent("commit")
        @PostMapping("/catching")
        ResponseEntity<Void> catching(@RequestHeader("Job") String job, @RequestHeader("Status") int status) {
            assertThatThrownBy(() -> commit("bean", job)).isInstanceOf(DataAccessResourceFailureException.class);
            return ResponseEntity.status(status).build();
        }

        @Idempotent("commit")
        @PostMapping("/callback")
        Mono<Void> callback() {
            return TransactionalOperator.create(reactive)
                    .transactional(TransactionSynchronizationManager.forCurrentTransaction()
                            .doOnNext(transaction ->
                                    transaction.registerSynchronization(new TransactionSynchronization() {
                                        @Override
                                        public Mono<Void> afterCommit() {
                                            return Mono.error(() -> new IllegalStateException("The mail was not sent"));
                                        }
                                    })))
                    .then();
        }
    }

    private static Named<Supplier<RuntimeException>> named(String name, Supplier<RuntimeException> exception) {
        return Named.of(name, exception);
    }

    static Stream<Arguments> failures() {
        var unknown = List.of(
                named(
                        "MongoDB's",
                        () -> new TransactionSystemException("No commit", new RuntimeException("timed out"))),
                named("a translated one", () -> new DataAccessResourceFailureException("timed out")),
                named("a driver's own", IllegalStateException::new),
                named("state 40003", () -> new CannotAcquireLockException("", new SQLException("", "40003"))));
        var refused = List.of(
                named("state 23505", () -> new TransactionSystemException("", new SQLException("", "23505"))),
                named("a stale version", () -> new OptimisticLockingFailureException("stale")));
        return Stream.of("bean", "unseen", "reactive", "reactive-unseen")
                .flatMap(manager -> Stream.concat(
                        unknown.stream().map(it -> Arguments.of(manager, it, "409 outcome_unknown")),
                        refused.stream().map(it -> Arguments.of(manager, it, "500"))));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailedCommitIsUnknownUnlessTheDatabaseRefusedIt(
            String manager, Supplier<RuntimeException> thrown, String retry) {
        failure = thrown;
        Call call = job.at(app, "/" + manager);

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("500", retry);
        assertThat(job.runs()).isEqualTo(retry.equals("500") ? 2 : 1);
    }

    @ParameterizedTest
    @CsvSource({"500, 409 outcome_unknown", "422, 422"})
    void workThatKeepsTheExceptionToItselfIsBelievedOnlyIfItBlamesTheClient(String status, String retry) {
        failure = () -> new DataAccessResourceFailureException("timed out");
        Call call = job.at(app, "/catching").header("Status", status);

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly(status, retry);
    }

    @Test
    void aReactiveCallbackThatThrowsAfterTheCommitLeavesItsRunInDoubt() {
        failure = () -> null;
        Call call = job.at(app, "/callback");

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("500", "409 outcome_unknown");
    }

    @Test
    void springStillHasTheMethodsThatAreLookedForInStackTraces() {
        assertThat(List.of(AbstractPlatformTransactionManager.class, AbstractReactiveTransactionManager.class))
                .allSatisfy(manager -> {
                    assertThat(manager).isAssignableTo(UnseenCommits.COMMIT.type());
                    assertThat(manager.getDeclaredMethods())
                            .extracting(Method::getName)
                            .contains(UnseenCommits.COMMIT.method());
                });
        assertThat(UnseenCommits.AFTERWARDS)
                .allSatisfy(hook -> assertThat(hook.type().getDeclaredMethods())
                        .extracting(Method::getName)
                        .contains(hook.method()));
    }
}
