package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.DoubtResolver;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** Which thread runs the application's code, and what an Error of the application's own filters leaves behind. */
class ThreadsOfARunTest {
    private static final AtomicReference<Thread> RESOLVED_ON = new AtomicReference<>();

    @Import(LedgerApp.class)
    static class Application {
        @Bean
        DoubtResolver resolver() {
            return doubt -> {
                RESOLVED_ON.set(Thread.currentThread());
                return DoubtResolver.Resolution.RERUN;
            };
        }

        /** Fails as a full heap would, when the guard copies the answer's headers. */
        @Bean
        @Order(0)
        Filter outOfMemory() {
            return (request, response, chain) -> chain.doFilter(
                    request,
                    ((HttpServletRequest) request).getHeader("Fault") == null
                            ? response
                            : new HttpServletResponseWrapper((HttpServletResponse) response) {
                                @Override
                                public Collection<String> getHeaders(String name) {
                                    if (StackWalker.getInstance()
                                            .walk(frames -> frames.anyMatch(frame ->
                                                    frame.getMethodName().equals("snapshot")))) {
                                        throw new OutOfMemoryError("asked to run out");
                                    }
                                    return super.getHeaders(name);
                                }
                            });
        }

        @Idempotent(value = "later", key = "#key")
        public CompletableFuture<String> later(String key, CompletableFuture<String> work) {
            return work;
        }
    }

    @AutoClose
    static final Database database = LedgerApp.database("h2");

    @AutoClose
    static final App app = App.start(
            Application.class, database.with("server.tomcat.threads.max=1", "server.tomcat.threads.min-spare=1"));

    private final Job job = Job.create();

    @Test
    void aResolverRunsOnTheRetrysThread() {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("resolved", job.id);
        assertThatThrownBy(() -> guard.run(operation, int.class, attempt -> job.run("error")))
                .isInstanceOf(Error.class);
        assertThat(guard.run(operation, int.class, attempt -> job.run("")).value())
                .isEqualTo(2);
        assertThat(RESOLVED_ON).hasValue(Thread.currentThread());
    }

    @Test
    void neitherAFuturesCompleterNorItsCallbacksWaitOnTheStoresThreads() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> callback = app.bean(Application.class)
                .later(job.id, work)
                .thenApply(value -> Thread.currentThread().getName());
        // While this transaction locks the record's row, the completion cannot be stored.
        app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
            app.bean(JdbcClient.class)
                    .sql("UPDATE onceguard_record SET attempt = 1 WHERE id = ?")
                    .param(LedgerApp.rowId("later", job.id))
                    .update();
            work.complete("done");
            assertThat(callback).isNotDone();
        });
        await().until(callback::isDone);
        assertThat(callback.join()).startsWith("onceguard-result");
    }

    @Test
    void anErrorWhileATransactionalAnswerIsCopiedRollsBackAndLeavesTheThreadClean() {
        assertThat(job.at(app, "/row").header("Fault", "yes").outcome()).isEqualTo("500");
        assertThat(LedgerApp.rows(database, job)).isEmpty();
        assertThat(List.of(
                        job.at(app, "/unguarded").outcome(), job.at(app, "/row").outcome()))
                .containsOnly("201");
        assertThat(LedgerApp.rows(database, job)).hasSize(2);
    }

    @Test
    void anErrorWhileAnotherAnswerIsCopiedStillDeliversItAndEndsTheRun() {
        Call call = job.at(app, "/separate");
        assertThat(List.of(call.header("Fault", "yes").outcome(), call.outcome()))
                .containsExactly("201", "409 duplicate");
    }
}
