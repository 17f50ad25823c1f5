package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.ContractAnswers;
import dev.onceguard.testing.HttpContract;
import dev.onceguard.testing.Server;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GatewayContractTest extends HttpContract {
    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final App gateway = Gateways.before(backend, ContractAnswers.properties("onceguard.caller.headers=User"));

    @Override
    protected Server server() {
        return gateway;
    }

    @AfterEach
    void nothingIsLeft() {
        Gateways.awaitIdle(gateway);
    }

    @ParameterizedTest
    @ValueSource(strings = {"//orders", "/orders/", "/ORDERS", "/a/../orders", "/./orders", "/%6Frders", "/orders;v=1"})
    void anotherSpellingOfAPathIsGuardedToo(String path) {
        assertThat(job.withoutKey(gateway, path).outcome()).isEqualTo("400 key_missing");
        assertThat(job.runs()).isZero();
    }

    @Test
    void theBackendGetsThatSpelling() {
        Call call = job.at(gateway, "/a/..//ORDERS/");
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("201", "201 replay");
        assertThat(backend.lastOf(job).target()).isEqualTo("/a/..//ORDERS/");
    }

    @Test
    void aPathThatNoRuleFitsPassesThrough() {
        Call call = job.at(gateway, "/other");
        assertThat(List.of(call.send().text(), call.send().text())).containsExactly("1:", "2:");
    }

    @Test
    void withOtherCredentialsAClientLearnsOnlyTheState() {
        job.at(gateway, "/orders").header("Authorization", "Bearer ann").send();
        Call ask = gateway.get("/status/contract").key(job.id).header("Origin", "https://shop.example");

        assertThat(ask.header("Authorization", "Bearer ann").send().text()).contains("\"location\":\"/orders/1\"");
        assertThat(ask.header("Authorization", "Bearer bob").send().text()).isEqualTo("{\"state\":\"done\"}");
        assertThat(ask.send().header("Access-Control-Allow-Origin")).isEqualTo("https://shop.example");
    }
}
