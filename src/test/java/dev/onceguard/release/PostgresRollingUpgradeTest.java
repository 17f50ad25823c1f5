package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.Submission;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Reply;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PostgresRollingUpgradeTest extends RollingUpgrade {
    private Database database;

    /** The table is the release's, as it is in a fleet that upgrades. */
    @Override
    @SneakyThrows
    Stream<String> startStore() {
        database = own(new Database("postgresql"));
        database.sql()
                .sql(Files.readString(release.classes().resolve("dev/onceguard/store/jdbc/schema-postgresql.sql")))
                .update();
        database.sql().sql("CREATE TABLE effects (job VARCHAR(64))").update();
        return Stream.of(database.with("onceguard.jdbc.initialize-schema=never"));
    }

    private long rows(Submission order) {
        return database.count("SELECT COUNT(*) FROM effects WHERE job = ?", order.job().id);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneReplaysWhatTheOtherCommittedWithItsWork(AppProcess one, AppProcess other) {
        Submission order = Submission.of("/row", one);
        CompletableFuture<Reply> first = order.beginAt(other);
        assertThat(order.at(one).outcome()).isEqualTo("409 in_progress");
        order.openAt(other);
        assertReplays(one, order, first.join());
        assertThat(rows(order)).isEqualTo(1);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("bothWays")
    void oneRunsWhatTheOtherRolledBack(AppProcess one, AppProcess other) {
        Submission order = Submission.of("/row", one);
        assertThat(order.at(other).header("Script", "fail").outcome()).isEqualTo("500");
        assertThat(rows(order)).isZero();
        assertThat(order.at(one).outcome()).isEqualTo("201");
        assertThat(rows(order)).isEqualTo(1);
    }
}
