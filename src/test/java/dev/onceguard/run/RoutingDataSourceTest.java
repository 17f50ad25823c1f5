package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** An application with a database for each tenant. Its records are in the default one. */
@Tag("full")
class RoutingDataSourceTest {
    private static final ThreadLocal<String> TENANT = new InheritableThreadLocal<>();

    private final Database first = LedgerApp.database("h2");
    private final Database second = LedgerApp.database("h2");
    private final Job job = Job.create();

    @EnableAutoConfiguration
    static class Tenants {
        @Bean
        DataSource dataSource(Environment settings) {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return TENANT.get();
                }
            };
            router.setDefaultTargetDataSource(new DriverManagerDataSource(settings.getRequiredProperty("first")));
            router.setTargetDataSources(
                    Map.of("second", new DriverManagerDataSource(settings.getRequiredProperty("second")) {
                        @Override
                        public Connection getConnection() throws SQLException {
                            Connection real = super.getConnection();
                            // H2 itself ignores the flag that a replica's pool sets.
                            return ProxyFactory.getProxy(Connection.class, (MethodInterceptor)
                                    call -> call.getMethod().getName().equals("isReadOnly")
                                            ? (Object) settings.getRequiredProperty("router")
                                                    .equals("replica")
                                            : AopUtils.invokeJoinpointUsingReflection(
                                                    real, call.getMethod(), call.getArguments()));
                        }
                    }));
            router.afterPropertiesSet();
            return switch (settings.getRequiredProperty("router")) {
                case "lazy" -> new LazyConnectionDataSourceProxy(router);
                case "hidden" ->
                    new DelegatingDataSource(router) {
                        @Override
                        public boolean isWrapperFor(Class<?> type) {
                            return false;
                        }
                    };
                default -> router;
            };
        }
    }

    @Import(Tenants.class)
    static class Payments {
        @Idempotent(value = "pay", key = "#id", transactional = true)
        public void pay(String id) {}
    }

    @AfterEach
    void stop() {
        TENANT.remove();
        first.close();
        second.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "lazy"})
    void startUpRefusesATransactionalMethod(String router) {
        assertThatThrownBy(() -> start(Payments.class, router).close())
                .hasStackTraceContaining("Payments.pay")
                .hasStackTraceContaining("Use @Transactional without transactional");
    }

    @Test
    void aRouterToAReplicaIsAccepted() {
        try (App app = start(Payments.class, "replica")) {
            assertThat(List.of(pay(app, true), pay(app, true))).containsExactly(false, true);
        }
    }

    @Test
    void aTransactionalOperationIsRefusedBeforeItRunsAndAnyOtherRunsOnce() {
        try (App app = start(Tenants.class, "lazy")) {
            TENANT.set("second");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> pay(app, true))
                    .withMessageContaining("routing DataSource");

            assertThat(List.of(pay(app, false), pay(app, false))).containsExactly(false, true);
            assertThat(job.runs()).isOne();
            assertThat(first.count("SELECT COUNT(*) FROM onceguard_record")).isOne();
            assertThat(rows(second, job)).hasSize(1);
        }
    }

    @ParameterizedTest(name = "the tenant has the table: {0}")
    @ValueSource(booleans = {true, false})
    void routingThatStartUpCannotSeeIsNamedAtTheCommit(boolean hasTable) {
        if (hasTable) {
            new ResourceDatabasePopulator(new ClassPathResource("dev/onceguard/store/jdbc/schema-h2.sql"))
                    .execute(new DriverManagerDataSource(second.url()));
        }
        try (App app = start(Tenants.class, "hidden")) {
            TENANT.set("second");
            assertThatIllegalStateException()
                    .isThrownBy(() -> pay(app, true))
                    .withMessageContaining("another database or schema");
            assertThat(rows(second, job)).isEmpty();

            assertThat(pay(app, false)).as("the key is free").isFalse();
        }
    }

    private App start(Class<?> source, String router) {
        return App.start(
                source,
                first.with(
                        "spring.main.web-application-type=none",
                        "first=" + first.url(),
                        "second=" + second.url(),
                        "router=" + router));
    }

    /** Returns whether it was a replay. */
    private boolean pay(App app, boolean transactional) {
        return app.bean(IdempotencyGuard.class)
                .run(Operation.of("pay", job.id).withTransactional(transactional), int.class, attempt -> app.bean(
                                JdbcClient.class)
                        .sql("INSERT INTO effects VALUES (?, 'work', ?)")
                        .params(job.id, job.run(""))
                        .update())
                .replayed();
    }
}
