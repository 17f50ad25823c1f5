package dev.onceguard.webflux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.R2dbc;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** R2DBC on a real PostgreSQL. The rows are counted on a connection of the test's own. */
@Tag("full")
class ReactiveTransactionTest {
    @AutoClose
    static final Database database = new Database("postgresql");

    @AutoClose
    static final FaultProxy toDatabase = new FaultProxy(database.port);

    @AutoClose
    static final FaultProxy toRedis = new FaultProxy(SharedRedis.ADDRESS.getPort());

    @AutoClose
    static final App app = App.start(
            BankApp.class,
            ReactiveServer.properties(
                    "netty", R2dbc.property(toDatabase.port()), "spring.data.redis.port=" + toRedis.port()));

    private final BankApp.Transfers transfers = app.bean(BankApp.Transfers.class);
    private final TransactionalOperator caller = app.bean(TransactionalOperator.class);
    private final Job job = Job.create();

    @BeforeAll
    static void createTable() {
        database.sql().sql(BankApp.TABLE).update();
    }

    @AfterEach
    void everyRunHasEnded() {
        toRedis.delayMillis = 0;
        awaitVerdicts();
    }

    private static void awaitVerdicts() {
        await().until(app.bean(Engine.class)::isIdle);
    }

    private long rows() {
        return database.count("select count(*) from entries where job = ?", job.id);
    }

    /** The number of the run that answers, or the refusal's code. */
    private static String outcome(Mono<Integer> call) {
        return call.map(String::valueOf)
                .onErrorResume(
                        IdempotencyException.class,
                        refusal -> Mono.just(refusal.code().code()))
                .block();
    }

    private String again() {
        return outcome(transfers.plain(job.id, Mono.empty()));
    }

    private static TransactionalOperator with(int propagation) {
        return TransactionalOperator.create(
                app.bean(ReactiveTransactionManager.class), new DefaultTransactionDefinition(propagation));
    }

    private void awaitHanging() {
        await().until(() -> Job.named(job.id + " hanging").runs() == 1);
    }

    @Test
    void untilTheCallerCommitsOnlyItsOwnRepeatIsReplayed() {
        Mono<Integer> call = transfers.plain(job.id, Mono.empty());
        Mono<String> fromElsewhere = Mono.fromFuture(() -> Together.background(this::again));

        assertThat(caller.transactional(Flux.concat(call, call, fromElsewhere))
                        .collectList()
                        .block())
                .isEqualTo(List.of(1, 1, "in_progress"));
        assertThat(again()).isEqualTo("1");
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void aRowThatItsCallerRolledBackIsNeverAcknowledged() {
        Call call = job.at(app, "/caller");

        assertThat(List.of(call.header("Script", "fail").outcome(), call.outcome()))
                .containsExactly("500", "409 outcome_unknown");
        assertThat(rows()).isZero();
    }

    @Test
    void aCommitCountsThoughACallbackOfTheCallersThrowsAfterIt() {
        Mono<?> callback = TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> afterCommit() {
                        return Mono.error(new IllegalStateException());
                    }
                }));
        caller.transactional(callback.then(transfers.plain(job.id, Mono.empty())))
                .onErrorComplete()
                .block();

        assertThat(again()).isEqualTo("1");
    }

    @Test
    void underRerunARollbackFreesTheKey() {
        Mono<Integer> call = transfers.rerunning(job.id, Mono.empty());
        caller.execute(transaction -> call.doOnNext(run -> transaction.setRollbackOnly()))
                .blockLast();

        assertThat(outcome(call)).isEqualTo("2");
        assertThat(rows()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"/caller, Unused", "/handler, Transaction"})
    void aClientThatLeavesHalfwayLeavesNoHalf(String path, String header) {
        Call call = job.at(app, path);
        try (FaultProxy link = new FaultProxy(app.port())) {
            CompletableFuture<Reply> reply = call.at(link.port())
                    .header(header, "yes")
                    .header("Script", "hang")
                    .start();
            awaitHanging();
            link.cut();
            assertThatThrownBy(reply::join).hasCauseInstanceOf(IOException.class);
        }
        awaitVerdicts();

        assertThat(call.outcome()).isEqualTo("409 outcome_unknown");
        assertThat(rows()).isZero();
    }

    @Test
    void workThatIsCancelledWithItsCallerWritesNothingAfterwards() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        Mono<?> between =
                Mono.fromRunnable(() -> Job.named(job.id + " hanging").run("")).then(Mono.fromFuture(gate));
        Disposable subscription =
                caller.transactional(transfers.rerunning(job.id, between)).subscribe();
        awaitHanging();
        subscription.dispose();
        awaitVerdicts();

        assertThat(gate).isCancelled();
        assertThat(again()).isEqualTo("2");
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void aCancelFreesNoKeyWhileTheWorksBlockingCodeStillRuns() {
        Job code = Job.named(job.id + " hanging");
        Mono<?> between = app.bean(ReactiveIdempotencyGuard.class).blocking(() -> code.run("wait"));
        CompletableFuture<Boolean> rolledBack = new CompletableFuture<>();
        Disposable subscription = caller.transactional(
                        afterCompletion(() -> rolledBack.complete(true)).then(transfers.rerunning(job.id, between)))
                .subscribe();
        awaitHanging();
        subscription.dispose();
        rolledBack.join();

        assertThat(again()).isEqualTo("in_progress");
        code.open();
        await().until(this::again, "2"::equals);
    }

    private static Mono<?> afterCompletion(Runnable action) {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> afterCompletion(int status) {
                        return Mono.fromRunnable(action);
                    }
                }));
    }

    @Test
    void aHalfThatItsCallerCommitsIsHeldEvenUnderRerun() {
        Mono<?> hasHung = Flux.interval(Duration.ofMillis(5))
                .filter(tick -> Job.named(job.id + " hanging").runs() == 1)
                .next();
        caller.transactional(transfers.rerunning(job.id, BankApp.hang(job.id)).timeout(hasHung, Mono.empty()))
                .block();
        awaitVerdicts();

        assertThat(outcome(transfers.rerunning(job.id, Mono.empty()))).isEqualTo("outcome_unknown");
        assertThat(rows()).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {TransactionDefinition.PROPAGATION_SUPPORTS, TransactionDefinition.PROPAGATION_NOT_SUPPORTED})
    void aCallerWithNoRealTransactionTakesNothingWithItWhenItLeaves(int propagation) {
        CompletableFuture<String> gate = new CompletableFuture<>();
        Mono<?> between =
                Mono.fromRunnable(() -> Job.named(job.id + " hanging").run("")).then(Mono.fromFuture(gate));
        Disposable subscription = with(propagation)
                .transactional(transfers.joining(job.id, between))
                .subscribe();
        awaitHanging();
        subscription.dispose();
        gate.complete("go on");
        awaitVerdicts();

        assertThat(again()).isEqualTo("1");
        assertThat(rows()).isEqualTo(2);
    }

    /** Spring's two rollbacks then race, so it is tried several times. */
    @RepeatedTest(8)
    void aCancelWhileTheTransactionIsSuspendedEndsItsRuns() {
        Mono<Void> audit = with(TransactionDefinition.PROPAGATION_REQUIRES_NEW).transactional(BankApp.hang(job.id));
        Disposable subscription = caller.transactional(
                        transfers.plain(job.id, Mono.empty()).then(audit))
                .subscribe();
        awaitHanging();
        subscription.dispose();

        await().until(this::again, "outcome_unknown"::equals);
        assertThat(rows()).isZero();
    }

    @Test
    void aRetryWithinTheTransactionRuns() {
        Mono<?> failsOnce = Mono.defer(() -> job.runs() == 1 ? Mono.error(new IllegalStateException()) : Mono.empty());

        assertThat(outcome(caller.transactional(
                        transfers.joining(job.id, failsOnce).retry(1))))
                .isEqualTo("2");
        assertThat(again()).isEqualTo("2");
    }

    @Test
    void aRepeatThatWaitsWithinTheTransactionIsReplayed() {
        Mono<Integer> call = transfers.patient(job.id, Mono.delay(Duration.ofMillis(50)));

        assertThat(caller.transactional(Flux.merge(call, call)).collectList().block())
                .containsExactly(1, 1);
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void aHandlerThatFailsAfterAServicesCommitIsHeld() {
        Call call = job.at(app, "/handler");

        assertThat(List.of(call.header("Script", "fail").outcome(), call.outcome()))
                .containsExactly("500", "409 outcome_unknown");
        assertThat(job.runs()).isOne();
    }

    @Test
    void blockingWorkThatFailsAfterAReactiveCommitIsHeld() {
        ThrowingCallable work =
                () -> app.bean(IdempotencyGuard.class).run(Operation.of("blocking", job.id), Integer.class, attempt -> {
                    app.bean(BankApp.Books.class).book(job.id, 1).block();
                    return job.run("fail");
                });

        assertThatThrownBy(work).hasMessage("asked to fail");
        assertThatThrownBy(work).hasMessage(RefusalCode.OUTCOME_UNKNOWN.description());
    }

    @Test
    void aBodyThatFailsAfterItsHandlersCommitLeavesTheRunInDoubt() {
        Call call = job.at(app, "/late-body");

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("500", "409 outcome_unknown");
        assertThat(rows()).isOne();
    }

    @Test
    void aCommitThatTheDatabaseTurnsIntoARollbackFreesTheKey() {
        Mono<?> swallowed =
                app.bean(DatabaseClient.class).sql("select 1 / 0").then().onErrorComplete();
        Mono<Integer> call = transfers.after(job.id, swallowed);

        assertThatThrownBy(call::block).hasMessageContaining("ROLLBACK");
        assertThat(again()).isEqualTo("2");
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void aCallerThatIsCancelledDuringTheClaimStartsNoWork() {
        toRedis.delayMillis = 200;
        Mono<Integer> impatient = transfers.plain(job.id, Mono.empty()).timeout(Duration.ofMillis(50), Mono.empty());
        caller.transactional(impatient).block();

        await().until(this::again, "1"::equals);
        assertThat(rows()).isEqualTo(2);
        assertThat(job.runs()).isOne();
    }

    @Test
    void aRollbackToASavepointLeavesOnlyTheRunsBehindItInDoubt() {
        TransactionalOperator nested = with(TransactionDefinition.PROPAGATION_NESTED);
        List<Mono<Integer>> calls = Stream.of("before", "kept", "undone", "after")
                .map(name -> transfers.plain(job.id + name, Mono.empty()))
                .toList();
        caller.transactional(Flux.concat(
                        calls.get(0),
                        nested.transactional(calls.get(1)),
                        nested.execute(savepoint -> calls.get(2).doOnNext(run -> savepoint.setRollbackOnly())),
                        calls.get(3)))
                .blockLast();

        assertThat(calls).map(ReactiveTransactionTest::outcome).containsExactly("1", "1", "outcome_unknown", "1");
        assertThat(database.count("select count(*) from entries where job like ?", job.id + "%"))
                .isEqualTo(6);
    }

    @Test
    void aTransactionOfItsOwnIsNotTheOuterOnesToRollBack() {
        Mono<Integer> inner = with(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                .transactional(transfers.plain(job.id, Mono.empty()));
        caller.execute(outer -> inner.doOnNext(run -> outer.setRollbackOnly())).blockLast();

        assertThat(again()).isEqualTo("1");
        assertThat(rows()).isEqualTo(2);
    }

    @ParameterizedTest(name = "the caller commits {0}")
    @ValueSource(booleans = {true, false})
    void aFailureThatJoinedItsCallerWaitsForThatToEnd(boolean commits) {
        Mono<Integer> failing = transfers.joining(job.id, Mono.error(new IllegalStateException()));
        caller.transactional(commits ? failing.onErrorComplete() : failing)
                .onErrorComplete()
                .block();

        assertThat(rows()).isEqualTo(commits ? 1 : 0);
        assertThat(again()).isEqualTo(commits ? "outcome_unknown" : "2");
    }

    @ParameterizedTest
    @CsvSource({"/handler, none, 1", "/handler, catch, 1", "/caller, none, 2"})
    void aCommitWhoseReplyIsLostLeavesItsRunInDoubt(String path, String script, int rows) {
        Call call = job.at(app, path);
        toDatabase.cutAfter.set("COMMIT");

        assertThat(List.of(call.header("Script", script).outcome(), call.outcome()))
                .containsExactly("500", "409 outcome_unknown");
        await().until(() -> rows() == rows);
    }

    @Test
    void aLostCommitThatHasReachedItsRunHoldsNoOther() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        CompletableFuture<Integer> bystander =
                transfers.joining(job.id, Mono.fromFuture(gate)).toFuture();
        await().until(() -> job.runs() == 1);
        toDatabase.cutAfter.set("COMMIT");
        assertThat(Job.create().at(app, "/handler").outcome()).isEqualTo("500");
        gate.completeExceptionally(new IllegalStateException());

        assertThatThrownBy(bystander::join).hasCauseInstanceOf(IllegalStateException.class);
        assertThat(again()).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"twice", "twice catch"})
    void aCommitThatTheDatabaseRefusesFreesTheKey(String script) {
        Call call = job.at(app, "/handler");

        assertThat(List.of(call.header("Script", script).outcome(), call.outcome()))
                .containsExactly("500", "200");
        assertThat(rows()).isOne();
    }
}
