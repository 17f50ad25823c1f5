package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.Idempotent;
import dev.onceguard.RefusalCode;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Scope;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Two shops with a database each, whose ids are the same. Nothing in a request is named like a tenant. */
class TenantsTest {
    private static final ThreadLocal<String> SHOP = new ThreadLocal<>();
    private static final App APP = App.start(Shops.class, "onceguard.store=memory", "onceguard.status-path=/status");

    @EnableAutoConfiguration
    @RestController
    static class Shops {
        @Bean
        @Primary
        static DataSource dataSource() {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                private int turn;

                @Override
                protected Object determineCurrentLookupKey() {
                    return SHOP.get() == null ? "replica " + turn++ % 3 : SHOP.get();
                }
            };
            DataSource north = new DriverManagerDataSource("jdbc:h2:mem:north");
            router.setDefaultTargetDataSource(north);
            router.setTargetDataSources(
                    Map.of("north", north, "south", new DriverManagerDataSource("jdbc:h2:mem:south")));
            return router;
        }

        @Bean(autowireCandidate = false)
        @Scope("prototype")
        static DataSource onDemand(String url) {
            return new DriverManagerDataSource(url);
        }

        @Bean
        static Filter shops() {
            return (request, response, chain) -> {
                SHOP.set(((HttpServletRequest) request).getHeader("Shop"));
                chain.doFilter(request, response);
            };
        }

        @Idempotent("order")
        @PostMapping("/orders")
        String order() {
            return SHOP.get();
        }

        @Idempotent(value = "ship", key = "#order")
        public String ship(int order) {
            return SHOP.get();
        }
    }

    @AfterAll
    static void stop() {
        SHOP.remove();
        APP.close();
    }

    @Test
    void aRequestGetsNothingOfAnotherTenants() {
        Call order = APP.post("/orders").key("order-1");

        assertThat(order.header("Shop", "north").send().text()).isEqualTo("north");
        assertThat(order.header("Shop", "south").outcome()).isEqualTo("409 outcome_unknown");
        assertThat(APP.get("/status/order")
                        .key("order-1")
                        .header("Shop", "south")
                        .outcome())
                .isEqualTo("409 outcome_unknown");
        assertThat(order.header("Shop", "north").outcome()).isEqualTo("200 replay");
    }

    @Test
    void aJobIsNotSkippedForAnotherTenants() {
        assertThat(shipFor("north")).isEqualTo("north");
        assertThatThrownBy(() -> shipFor("south")).hasFieldOrPropertyWithValue("code", RefusalCode.OUTCOME_UNKNOWN);
        assertThat(shipFor("north")).isEqualTo("north");
        assertThat(shipFor(null)).as("before a tenant is chosen").isEqualTo("north");
    }

    private static String shipFor(String shop) {
        SHOP.set(shop);
        return APP.bean(Shops.class).ship(1);
    }
}
