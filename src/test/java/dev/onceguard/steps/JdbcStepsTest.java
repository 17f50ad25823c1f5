package dev.onceguard.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Step;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.Database;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

@Tag("full")
class JdbcStepsTest extends JournalContract {
    @AutoClose
    private final Database database = LedgerApp.database("h2");

    @Override
    String[] store() {
        return database.with();
    }

    @Test
    void aTransactionalStepCommitsWithItsRecordOrNotAtAll() {
        Function<String, Object> save = script -> attempt(
                5,
                () -> steps.run(Step.of("save", String.class).withTransactional(true), attempt -> {
                    String id = UUID.randomUUID().toString();
                    app.bean(JdbcClient.class)
                            .sql("INSERT INTO effects VALUES (?, ?, 0)")
                            .params(job.id, id)
                            .update();
                    job.run(script);
                    return id;
                }));
        assertThat(List.of(save.apply("timeout"), save.apply("error"))).hasOnlyElementsOfType(Throwable.class);
        assertThat(LedgerApp.rows(database, job)).isEmpty();

        List<Object> results = List.of(save.apply(""), save.apply(""));
        assertThat(LedgerApp.rows(database, job)).singleElement().matches(id -> results.equals(List.of(id, id)));
    }
}
