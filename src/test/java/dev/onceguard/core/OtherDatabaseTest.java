package dev.onceguard.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** An application whose transactions are on another database than its records. */
class OtherDatabaseTest {
    @EnableAutoConfiguration
    static class Elsewhere {
        @Bean
        JdbcTransactionManager transactionManager() {
            return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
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
