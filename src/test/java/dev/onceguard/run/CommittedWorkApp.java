package dev.onceguard.run;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.RefusalCode;
import dev.onceguard.testing.Together;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Work that writes a row and then fails, in each of the ways that Spring's transactions allow. */
@EnableAutoConfiguration
@RestController
@Import(CommittedWorkApp.Rows.class)
@RequiredArgsConstructor
class CommittedWorkApp {
    private final Rows rows;

    @RequiredArgsConstructor
    static class Rows {
        private final JdbcClient sql;

        void insert(String job) {
            sql.sql("INSERT INTO effects VALUES (?, 'row', 0)").param(job).update();
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void audit(String job) {
            insert(job);
        }

        @Transactional
        public String failAfterCommit(String job, Supplier<RuntimeException> failure) {
            insert(job);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    throw failure.get();
                }
            });
            return job;
        }

        @Idempotent(value = "bean", key = "#job")
        @Transactional
        public void fail(String job, Exception failure) throws Exception {
            insert(job);
            throw failure;
        }
    }

    /** A refusal has no stack trace. */
    private static RuntimeException refusal() {
        return new IdempotencyException(RefusalCode.KEY_MISSING);
    }

    static class Declined extends Exception {}

    @ExceptionHandler
    ResponseEntity<String> declined(Declined e) {
        return ResponseEntity.status(402).build();
    }

    @Idempotent("commits")
    @Transactional
    @PostMapping("/checked")
    public void checked(@RequestHeader("Job") String job) throws IOException {
        rows.insert(job);
        throw new IOException();
    }

    @Idempotent(value = "commits", onCrash = OnCrash.RERUN)
    @Transactional
    @PostMapping("/checked-rerun")
    public void checkedRerun(@RequestHeader("Job") String job) throws IOException {
        checked(job);
    }

    @Idempotent("commits")
    @Transactional(rollbackFor = IOException.class)
    @PostMapping("/rolls-back")
    public void rollsBack(@RequestHeader("Job") String job) throws IOException {
        checked(job);
    }

    @Idempotent("commits")
    @Transactional
    @PostMapping("/declined")
    public void decline(@RequestHeader("Job") String job) throws Declined {
        rows.insert(job);
        throw new Declined();
    }

    @Idempotent("commits")
    @Transactional
    @PostMapping("/audited")
    public void audited(@RequestHeader("Job") String job) {
        rows.audit(job);
        throw new IllegalStateException();
    }

    @Idempotent("commits")
    @Transactional
    @PostMapping("/after-commit")
    public String afterCommit(@RequestHeader("Job") String job) {
        return rows.failAfterCommit(job, CommittedWorkApp::refusal);
    }

    @Idempotent("commits")
    @PostMapping("/after-a-services-commit")
    public String afterAServicesCommit(@RequestHeader("Job") String job) {
        return rows.failAfterCommit(job, CommittedWorkApp::refusal);
    }

    @Idempotent("commits")
    @PostMapping("/after-a-futures-commit")
    public CompletableFuture<String> afterAFuturesCommit(@RequestHeader("Job") String job) {
        return Together.background(() -> rows.failAfterCommit(job, IllegalStateException::new));
    }

    @Idempotent("commits")
    @PostMapping("/after-another-threads-commit")
    public String afterAnotherThreadsCommit(@RequestHeader("Job") String job) {
        return afterAFuturesCommit(job).join();
    }

    @Idempotent("commits")
    @PostMapping("/beside-an-unrelated-commit")
    public CompletableFuture<String> besideAnUnrelatedCommit(@RequestHeader("Job") String job) {
        return Together.background(() -> rows.failAfterCommit(job, IllegalStateException::new))
                .handle((done, unrelated) -> {
                    throw new UncheckedIOException(new ConnectException());
                });
    }

    @Idempotent("commits")
    @PostMapping("/large-error")
    public void largeError(@RequestHeader("Job") String job, HttpServletResponse response) throws IOException {
        rows.insert(job);
        response.setStatus(500);
        response.getOutputStream().write(new byte[2 << 20]);
    }

    @Idempotent("commits")
    @PostMapping("/fine")
    public String fine(@RequestHeader("Job") String job) {
        rows.insert(job);
        return job;
    }
}
