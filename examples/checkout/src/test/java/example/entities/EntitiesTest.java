package example.entities;

import static dev.onceguard.OnCrash.RERUN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import jakarta.persistence.EntityManager;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** A change to an entity is written, in the background too, or is refused before its step. */
class EntitiesTest {
    private static final AtomicInteger tries = new AtomicInteger();
    private static final AtomicInteger loads = new AtomicInteger();
    private static final App app = App.start(Desk.class, "onceguard.store=jdbc");
    private static final JdbcClient sql = JdbcClient.create(app.bean(DataSource.class));

    @EnableAutoConfiguration
    @RestController
    static class Desk {
        private final Steps steps;
        private final EntityManager entities;

        Desk(Steps steps, EntityManager entities) {
            this.steps = steps;
            this.entities = entities;
        }

        @Bean
        static SecurityFilterChain open(HttpSecurity http) {
            return http.csrf(csrf -> csrf.disable()).build();
        }

        @Idempotent(value = "loaded", finishWithin = "1h")
        @PostMapping("/loaded")
        void loadedFirst() {
            ShopOrder order = entities.find(ShopOrder.class, "1001");
            steps.runWithoutResult(Step.of("refund").withOnCrash(RERUN), attempt -> {
                if (tries.incrementAndGet() == 1) {
                    throw new IllegalStateException("The first try fails");
                }
            });
            steps.runWithoutResult(Step.of("mark").withTransactional(true), attempt -> order.refunded = 300);
        }

        @Idempotent(value = "result", finishWithin = "1h")
        @PostMapping("/result")
        void asResult() {
            steps.run(
                    Step.of("load", ShopOrder.class),
                    attempt -> entities.find(ShopOrder.class, "100" + loads.incrementAndGet()));
        }

        @Idempotent(value = "undone", finishWithin = "1h")
        @PostMapping("/undone")
        void inUndo() {
            ShopOrder order = new ShopOrder();
            steps.runWithoutResult(
                    Step.of("mark").withTransactional(true).withUndo((nothing, attempt) -> order.refunded = 0),
                    attempt -> loads.incrementAndGet());
        }

        @ExceptionHandler
        @ResponseStatus(HttpStatus.INTERNAL_SERVER_ERROR)
        String failed(IllegalStateException e) {
            return e.getMessage();
        }
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void oneThatWasLoadedBeforeItsStepIsWrittenByTheBackground() {
        sql.sql("INSERT INTO shop_order (number, refunded) VALUES ('1001', 0)").update();

        assertThat(app.post("/loaded").newKey().outcome()).isEqualTo("409 in_progress");

        await().until(() ->
                sql.sql("SELECT refunded FROM shop_order").query(Long.class).single() == 300);
    }

    @Test
    void aStepThatWouldReturnOneDoesNotRun() {
        assertThat(app.post("/result").newKey().send().text()).contains("JPA entity example.entities.ShopOrder");
        assertThat(loads).hasValue(0);
    }

    @Test
    void norDoesOneWhoseUndoHoldsOne() {
        assertThat(app.post("/undone").newKey().send().text()).contains("load it in the undo");
        assertThat(loads).hasValue(0);
    }

    @EnableAutoConfiguration
    static class TakesOne {
        @Idempotent(value = "ship", key = "#order.number", finishWithin = "1h")
        public void ship(ShopOrder order) {}
    }

    @Test
    void aMethodThatTakesOneStopsStartUp() {
        assertThatThrownBy(() ->
                        App.start(TakesOne.class, "onceguard.store=memory", "spring.main.web-application-type=none"))
                .hasMessageContaining("holds the JPA entity");
    }
}
