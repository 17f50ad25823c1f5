package dev.onceguard.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.ContractAnswers;
import dev.onceguard.testing.HttpContract;
import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The rest of the contract, for work that is the application's own handler. Both web stacks must decide these alike. This package
 * is also compiled against each older Spring Boot, so it uses nothing that one of them lacks.
 *
 * <p>The route {@code /failing} has {@code replayFor = "5xx"}. A filter of order 0 strips {@code /v1} from any path. An exception
 * handler answers an {@code IllegalStateException} with 502.
 */
abstract class HandlerContract extends HttpContract {
    /** It puts the guard's filter before the one that strips the path. */
    static final String EARLY = "onceguard.filter-order=-50";

    static String[] properties(String... more) {
        return ContractAnswers.properties(Stream.concat(Stream.of("onceguard.store=memory"), Stream.of(more))
                .toArray(String[]::new));
    }

    @Override
    protected abstract App server();

    /** The same application with {@link #EARLY}. */
    abstract App early();

    @AfterEach
    void nothingIsLeft() {
        await().until(() -> server().bean(BufferBudget.class).used() == 0
                && server().bean(Engine.class).isIdle());
    }

    @ParameterizedTest
    @CsvSource({"timeout, 500", "fail, 502"})
    void theWorksOwnErrorCanBeKept(String script, String status) {
        Call call = job.at(server(), "/failing");

        assertThat(List.of(call.header("Script", script).outcome(), call.outcome()))
                .containsExactly(status, status + " replay");
        assertThat(job.runs()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"unhandled, 500", "handled, 502"})
    void aRefusalThatTheWorkHasWrappedIsNeverKept(String wrapper, String status) {
        Call call = job.at(server(), "/failing");

        assertThat(List.of(call.header("Wrapped-Refusal", wrapper).outcome(), call.outcome()))
                .containsExactly(status, "201");
    }

    @Test
    void aRequestIsGuardedByThePathThatALaterFilterGivesIt() {
        Call call = job.at(early(), "/v1/orders").json("{}");

        assertThat(List.of(call.outcome(), call.outcome(), call.json("[]").outcome()))
                .containsExactly("201", "201 replay", "422 key_reused");
        assertThat(job.withoutKey(early(), "/v1/orders").outcome()).isEqualTo("400 key_missing");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aRequestForNoGuardedHandlerIsAnsweredAsEver() {
        assertThat(Stream.of(server(), early()))
                .map(app -> app.post("/v1/nowhere").outcome())
                .containsOnly("404");
    }

    @Test
    void aBrowserGetsARefusalAsTheApplicationsErrorPage() {
        Reply refusal = job.withoutKey(server(), "/orders")
                .header("Accept", "text/html")
                .send();

        assertThat(refusal.outcome()).isEqualTo("400");
        assertThat(refusal.header("Content-Type")).startsWith("text/html");
        assertThat(refusal.header("Cache-Control")).isEqualTo("no-store");
    }
}
