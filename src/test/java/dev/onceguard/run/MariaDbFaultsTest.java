package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

class MariaDbFaultsTest extends MySqlDialectFaults {
    @Override
    String kind() {
        return "mariadb";
    }

    @Test
    void snapshotIsolationThatIsSwitchedOnAfterStartUpNamesTheCure() {
        String url = database.url() + "&sessionVariables=innodb_snapshot_isolation=OFF";
        try (App early = App.start(LedgerApp.class, database.with("spring.datasource.url=" + url))) {
            JdbcClient sql = early.bean(JdbcClient.class);
            assertThatIllegalStateException()
                    .isThrownBy(() -> early.bean(TransactionTemplate.class).executeWithoutResult(status -> {
                        sql.sql("SET SESSION innodb_snapshot_isolation = ON").update();
                        sql.sql("SELECT COUNT(*) FROM effects").query().singleValue();
                        insertGuarded(early, Operation.of("late", job.id).withTransactional(true), "");
                    }))
                    .withMessageContaining("READ COMMITTED");
            assertThat(rows(database, job)).isEmpty();
        }
    }
}
