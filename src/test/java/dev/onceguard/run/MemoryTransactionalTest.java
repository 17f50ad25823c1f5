package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import java.util.List;
import java.util.UUID;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(OutputCaptureExtension.class)
class MemoryTransactionalTest {
    private final DriverManagerDataSource database =
            new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
    private final JdbcTemplate sql = new JdbcTemplate(database);
    private final DataSourceTransactionManager manager = new DataSourceTransactionManager(database);
    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory")
            .withBean(Ledger.class);
    private final ApplicationContextRunner managed = bare.withBean(DataSourceTransactionManager.class, () -> manager);

    @BeforeEach
    void createTable() {
        sql.execute("create table entries (id int)");
    }

    private int rows() {
        return sql.queryForObject("select count(*) from entries", Integer.class);
    }

    private int write() {
        sql.update("insert into entries values (1)");
        return rows();
    }

    private int writeAndFail() {
        write();
        throw new IllegalStateException("declined");
    }

    private void failThenRunThenReplay(Ledger ledger, int rowsInTheEnd) {
        assertThatThrownBy(() -> ledger.post("k", this::writeAndFail)).hasMessage("declined");
        assertThat(ledger.post("k", this::write)).isEqualTo(rowsInTheEnd);
        assertThat(ledger.post("k", this::write)).isEqualTo(rowsInTheEnd);
        assertThat(rows()).isEqualTo(rowsInTheEnd);
    }

    @Test
    void aRollbackFreesTheKeyAndACommitMakesItDone(CapturedOutput log) {
        managed.run(context -> failThenRunThenReplay(context.getBean(Ledger.class), 1));
        assertThat(log).containsOnlyOnce("not atomic");
    }

    @Test
    void withNoManagerNothingIsRolledBack() {
        bare.run(context -> failThenRunThenReplay(context.getBean(Ledger.class), 2));
    }

    @Test
    void springsTransactionsNeedNotBeThere(CapturedOutput log) {
        bare.withClassLoader(new FilteredClassLoader("org.springframework.transaction"))
                .run(context -> failThenRunThenReplay(context.getBean(Ledger.class), 2));
        assertThat(log).contains("not atomic");
    }

    @Test
    void theCallersRollbackFreesTheKey() {
        managed.run(context -> {
            Ledger ledger = context.getBean(Ledger.class);
            new TransactionTemplate(manager).executeWithoutResult(status -> {
                ledger.post("k", this::write);
                status.setRollbackOnly();
            });
            assertThat(rows()).isZero();
            ledger.post("k", this::write);
            assertThat(rows()).isEqualTo(1);
        });
    }

    @Test
    void aStepRollsBackAndIsThenRemembered() {
        managed.run(context -> {
            Step<Integer> save = Step.of("save", Integer.class).withTransactional(true);
            Steps steps = context.getBean(Steps.class);
            for (IntSupplier work : List.<IntSupplier>of(this::writeAndFail, this::write, this::write)) {
                assertThatThrownBy(() -> context.getBean(IdempotencyGuard.class)
                                .run(Operation.of("checkout", "k"), Integer.class, attempt -> {
                                    steps.run(save, step -> work.getAsInt());
                                    throw new IllegalStateException("declined");
                                }))
                        .hasMessage("declined");
            }
            assertThat(rows()).isEqualTo(1);
        });
    }

    public static class Ledger {
        @Idempotent(value = "post", key = "#id", transactional = true)
        public int post(String id, IntSupplier work) {
            return work.getAsInt();
        }
    }
}
