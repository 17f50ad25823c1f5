package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.TransactionManagementConfigurer;
import org.springframework.transaction.annotation.Transactional;

/** An application whose transactions are on another database than its records. */
@Tag("full")
class OtherDatabaseTest {
    @EnableAutoConfiguration
    static class Elsewhere {
        @Bean
        JdbcTransactionManager transactionManager() {
            return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }
    }

    @EnableAutoConfiguration
    static class TwoManagers {
        @Bean
        @Primary
        JdbcTransactionManager transactionManager(DataSource stores) {
            return new JdbcTransactionManager(stores);
        }

        @Bean
        JdbcTransactionManager ledger() {
            return new Elsewhere().transactionManager();
        }
    }

    static class Books {
        @Idempotent(value = "book", key = "#id", transactional = true)
        @Transactional
        public void book(String id) {}
    }

    @Qualifier("ledger")
    static class QualifiedBooks extends Books {}

    @Import(QualifiedBooks.class)
    static class ByQualifier extends TwoManagers {}

    @Import(Books.class)
    static class ByConfigurer extends TwoManagers implements TransactionManagementConfigurer {
        @Override
        public TransactionManager annotationDrivenTransactionManager() {
            return ledger();
        }
    }

    @Import(Books.class)
    static class ByDefault extends Elsewhere {}

    @Import(Books.class)
    static class OnTheStores extends TwoManagers {}

    @ParameterizedTest
    @ValueSource(classes = {ByQualifier.class, ByConfigurer.class, ByDefault.class})
    void aTransactionalMethodWhoseManagerIsAnothersStopsStartUp(Class<?> source) {
        try (Database database = new Database("h2")) {
            assertThatThrownBy(() -> App.start(source, database.with("spring.main.web-application-type=none")))
                    .hasMessageContainingAll("Books.book", "is not on the store's DataSource");
        }
    }

    @Test
    void aSecondManagerThatIsNotChosenDoesNoHarm() {
        try (Database database = new Database("h2");
                App app = App.start(OnTheStores.class, database.with("spring.main.web-application-type=none"))) {
            app.bean(Books.class).book("7");

            assertThat(app.bean(Operations.class).status("book", null, "7"))
                    .map(Operations.Status::state)
                    .contains(Operations.State.DONE);
        }
    }

    @Test
    void transactionalWorkDoesNotStartAndItsKeyStaysFree() {
        try (Database database = new Database("h2");
                App app = App.start(Elsewhere.class, database.with("spring.main.web-application-type=none"))) {
            IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
            Job job = Job.create();
            Operation operation = Operation.of("pay", job.id);

            assertThatThrownBy(() -> guard.run(operation.withTransactional(true), int.class, attempt -> job.run("")))
                    .hasMessageContaining("needs a transaction manager on the store's own DataSource");

            assertThat(guard.run(operation, int.class, attempt -> job.run("")))
                    .isEqualTo(new IdempotencyGuard.Result<>(1, false));
        }
    }
}
