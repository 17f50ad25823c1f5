package dev.onceguard.gateway;

import static dev.onceguard.gateway.Gateways.actuator;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What an operator sees: start-up, and the management port. */
class OperationsTest {
    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final App gateway = Gateways.before(backend, "management.endpoint.onceguard.access=unrestricted");

    private final Job job = Job.create();

    @ParameterizedTest
    @ValueSource(strings = {"health", "metrics", "prometheus", "onceguard"})
    void actuatorIsOnlyOnTheManagementPort(String endpoint) {
        assertThat(gateway.get("/actuator/" + endpoint)
                        .header("Job", job.id)
                        .send()
                        .text())
                .isEqualTo("1:");
        assertThat(actuator(gateway, "GET", endpoint).outcome()).isEqualTo("200");
    }

    @Test
    void theManagementPortForwardsNothing() {
        assertThat(actuator(gateway, "POST", "orders").header("Job", job.id).outcome())
                .isEqualTo("404");
        assertThat(job.runs()).isZero();
    }

    @Test
    void aReplayIsCounted() {
        Call order = job.at(gateway, "/orders");
        order.send();
        order.send();
        assertThat(actuator(gateway, "GET", "prometheus").send().text())
                .contains("onceguard_requests_total{outcome=\"replayed\",type=\"gateway\"} 1.0");
    }

    @Test
    void anOperatorSettlesARunInDoubt() {
        Call order = job.at(gateway, "/orders");
        assertThat(order.header("Script", "fail").outcome()).isEqualTo("502 outcome_unknown");

        JsonNode run = actuator(gateway, "GET", "onceguard").send().json().at("/inDoubt/0");
        assertThat(run.get("key").asString()).isEqualTo(job.id);
        assertThat(actuator(gateway, "POST", "onceguard/" + run.get("id").asString())
                        .json("{\"resolution\":\"rerun\"}")
                        .send()
                        .status())
                .isBetween(200, 204);
        assertThat(order.send().text()).isEqualTo("2:");
    }

    @Test
    void withoutItsStoreItIsDownAndSendsNothingGuarded() {
        try (App alone = Gateways.before(
                backend,
                "onceguard.store=redis",
                "onceguard.store-timeout=2s",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + Ports.free(),
                "logging.level.root=OFF")) {
            assertThat(job.at(alone, "/orders").outcome()).isEqualTo("503 store_unavailable");
            assertThat(job.runs()).isZero();
            assertThat(job.withoutKey(alone, "/orders").outcome()).isEqualTo("201");
            assertThat(actuator(alone, "GET", "health").outcome()).isEqualTo("503");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "http://127.0.0.1:3000/api"})
    void startUpSaysWhatUpstreamToGive(String upstream) {
        assertThatThrownBy(() -> Gateways.before(backend, "onceguard.upstream=" + upstream, "logging.level.root=OFF"))
                .rootCause()
                .hasMessageContaining("--onceguard.upstream=http://localhost:3000");
    }

    @Test
    void aBrowserGetsTheOperatorsPageOnTheManagementPort() {
        assertThat(actuator(gateway, "GET", "onceguard")
                        .header("Accept", "text/html,*/*;q=0.8")
                        .send()
                        .text())
                .contains("src=\"./onceguard/page.js\"");
        assertThat(actuator(gateway, "GET", "onceguard/page.js").send().header("Content-Type"))
                .startsWith("text/javascript");
    }
}
