package dev.onceguard.run;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.store.RecordId;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.web.Handlers;
import java.net.URI;
import java.util.List;
import java.util.UUID;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Work that writes a row, so that its effects can be counted from outside its process. */
@EnableAutoConfiguration
@RestController
public class LedgerApp {
    private final JdbcClient sql;
    private final IdempotencyGuard guard;

    LedgerApp(JdbcClient sql, IdempotencyGuard guard) {
        this.sql = sql;
        this.guard = guard;
    }

    /** The id of a key's row in the guard's table. */
    static String rowId(String type, String key) {
        return "idempotent:{" + RecordId.ofKey(type, "", key).name() + "}";
    }

    public static Database database(String kind) {
        Database database = new Database(kind);
        database.sql()
                .sql("CREATE TABLE effects (job VARCHAR(64), id VARCHAR(64), attempt INTEGER)")
                .update();
        return database;
    }

    public static List<String> rows(Database database, Job job) {
        return database.sql()
                .sql("SELECT id FROM effects WHERE job = ?")
                .param(job.id)
                .query(String.class)
                .list();
    }

    @PostMapping("/unguarded")
    @Transactional
    public ResponseEntity<String> unguarded(@RequestHeader("Idempotency-Key") String key) {
        return insert(key, 0);
    }

    @Idempotent(value = "row", transactional = true)
    @PostMapping("/row")
    public ResponseEntity<String> row(
            @RequestHeader("Idempotency-Key") String key,
            @RequestHeader(name = "Script", required = false) String script) {
        ResponseEntity<String> answer = insert(key, guard.currentAttempt().number());
        if (script != null) {
            Job.named(key).run(script);
        }
        return answer;
    }

    @Idempotent(value = "row", transactional = true)
    @Transactional(isolation = Isolation.REPEATABLE_READ)
    @PostMapping("/strict")
    public ResponseEntity<String> strict(
            @RequestHeader("Idempotency-Key") String key,
            @RequestHeader(name = "Script", required = false) String script) {
        return row(key, script);
    }

    @Idempotent("row")
    @Transactional
    @PostMapping("/separate")
    public ResponseEntity<String> separate(@RequestHeader("Idempotency-Key") String key) {
        return insert(key, 1);
    }

    @Idempotent(value = "row", transactional = true)
    @PostMapping("/shape/{shape}")
    public Object shape(@RequestHeader("Idempotency-Key") String key, @PathVariable String shape) {
        insert(key, 1);
        return switch (shape) {
            case "large" -> "x".repeat(2 << 20);
            case "refused" -> ResponseEntity.status(402).build();
            default -> List.of(new Handlers.Unrenderable());
        };
    }

    @GetMapping("/runs/{job}")
    int runs(@PathVariable String job) {
        return Job.named(job).runs();
    }

    private ResponseEntity<String> insert(String job, int attempt) {
        String id = UUID.randomUUID().toString();
        sql.sql("INSERT INTO effects VALUES (?, ?, ?)").params(job, id, attempt).update();
        return ResponseEntity.created(URI.create("/rows/" + id)).body(id);
    }
}
