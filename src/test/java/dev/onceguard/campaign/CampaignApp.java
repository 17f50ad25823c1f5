package dev.onceguard.campaign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.CallerResolver;
import dev.onceguard.Idempotent;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** An instance of the campaign. Its work writes what it does to the journal, which the guard knows nothing of. */
@EnableAutoConfiguration
@RestController
@Import(RandomErrors.class)
public class CampaignApp {
    static final int LARGE_ANSWER = 1_000_000;

    private final Journal journal;

    CampaignApp(@Value("${campaign.journal}") Path file) {
        journal = new Journal(file);
    }

    @Bean
    CallerResolver callers() {
        return () -> ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                .getRequest()
                .getHeader("User");
    }

    @Idempotent(value = "work", noRetryFor = UncheckedIOException.class)
    @PostMapping("/work")
    public ResponseEntity<String> work(
            @RequestHeader("User") String user, @RequestHeader("Idempotency-Key") String key) {
        return run(user + "/" + key, answer -> {});
    }

    ResponseEntity<String> run(String job, Consumer<String> effect) {
        String answer = job + "/" + UUID.randomUUID();
        journal.write("start", job);
        effect.accept(answer);
        int luck = ThreadLocalRandom.current().nextInt(1000);
        LockSupport.parkNanos(MILLISECONDS.toNanos(luck < 20 ? 100 : 0));
        if (luck >= 950) {
            journal.write("fail", job);
            return ResponseEntity.status(500).build();
        }
        if (luck == 949) {
            throw new UncheckedIOException(new SocketTimeoutException());
        }
        return ResponseEntity.status(201).body(answer);
    }

    /** It writes in pieces, and so holds next to nothing itself. It lingers, so that a burst's answers are held together. */
    @Idempotent(value = "large", retention = "5s")
    @PostMapping("/large")
    public void large(HttpServletResponse response) throws IOException {
        byte[] piece = new byte[LARGE_ANSWER / 100];
        for (int i = 0; i < 100; i++) {
            response.getOutputStream().write(piece);
        }
        LockSupport.parkNanos(MILLISECONDS.toNanos(300));
    }

    @ExceptionHandler(UncheckedIOException.class)
    ResponseEntity<String> timedOut() {
        return ResponseEntity.status(504).build();
    }

    @RestController
    @ConditionalOnProperty(name = "onceguard.store", havingValue = "jdbc")
    @RequiredArgsConstructor
    static class Transactionally {
        private final CampaignApp app;
        private final JdbcClient sql;

        /** An unguarded write on the same threads. A transaction that the guard left open there would swallow it. */
        @Transactional
        @PostMapping("/unguarded")
        @ResponseStatus(HttpStatus.CREATED)
        public void unguarded(@RequestHeader("Idempotency-Key") String id, @Value("${campaign.broken}") String broken) {
            sql.sql("INSERT INTO effects VALUES (?, '', 0)").param(id).update();
            if (broken.equals("transactional")) {
                TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            }
        }

        @Idempotent(value = "work", transactional = true)
        @PostMapping("/transactional")
        public ResponseEntity<String> work(
                @RequestHeader("User") String user, @RequestHeader("Idempotency-Key") String key) {
            String job = user + "/" + key;
            return app.run(job, answer -> sql.sql("INSERT INTO effects VALUES (?, ?, 0)")
                    .params(job, answer)
                    .update());
        }
    }
}
