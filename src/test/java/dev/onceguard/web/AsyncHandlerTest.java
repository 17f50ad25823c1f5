package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
class AsyncHandlerTest {
    @AutoClose
    static final App app = App.start(GuardedApp.class, SharedRedis.property());

    @AutoClose
    static final App impatient = App.start(
            GuardedApp.class,
            SharedRedis.property(),
            "spring.mvc.async.request-timeout=100ms",
            "onceguard.lease=1s",
            "onceguard.limits.run-time=3s");

    private final Job job = Job.create();

    @ParameterizedTest
    @ValueSource(strings = {"callable", "task", "future", "ready", "deferred"})
    void theKeyIsHeldWhileItRunsFreedIfItFailsAndReplayedWhole(String kind) {
        Call call = job.at(app, "/async/" + kind);
        assertThat(call.header("Script", "fail").send().text()).isEqualTo("caught");

        CompletableFuture<Reply> first = job.begin(call, "");
        assertThat(call.outcome()).isEqualTo("409 in_progress");
        job.open();

        assertThat(first.join().text()).startsWith("run 2").hasSize(20_005);
        Reply second = call.send();
        assertThat(second.outcome()).isEqualTo("201 replay");
        assertThat(second.text()).isEqualTo(first.join().text());
    }

    @ParameterizedTest
    @CsvSource({
        "callable, '', 503, 409 duplicate", "future, '', 503, 409 duplicate", "deferred, '', 503, 409 duplicate",
        "deferred?onTimeout=value, '', 202, 409 duplicate", "deferred, fail, 503, 201",
                "future, timeout, 503, 409 outcome_unknown"
    })
    void theKeyIsHeldPastTheContainersTimeoutUntilTheWorkEnds(
            String kind, String script, int timedOut, String afterwards) {
        assertThat(job.begin(job.at(impatient, "/async/" + kind), script).join().status())
                .isEqualTo(timedOut);
        Call retry = job.at(app, "/async/" + kind);
        assertThat(retry.outcome()).isEqualTo("409 in_progress");
        job.open();
        assertThat(retry.onceEnded().outcome()).isEqualTo(afterwards);
    }

    @Test
    void anErrorSetByATimeoutCallbackIsNotTheWorksFailure() {
        Call call = job.at(impatient, "/async/deferred?onTimeout=callback");
        assertThat(job.begin(call, "").join().status()).isEqualTo(504);
        assertThat(call.outcome()).isEqualTo("409 outcome_unknown");
        job.open();
    }

    @Test
    void aTaskThatNeverStartedFreesItsKey() {
        assertThat(List.of(
                        job.at(app, "/async/rejected").send().text(),
                        job.at(app, "/async/rejected").send().text()))
                .containsOnly("caught");
        assertThat(job.runs()).isZero();
    }

    @Test
    void aFutureThatNeverCompletesLosesItsLeaseAtTheLimit() {
        Call call = job.at(impatient, "/async/future");
        assertThat(job.begin(call, "").join().status()).isEqualTo(503);
        await().until(call::outcome, "409 outcome_unknown"::equals);
        assertThat(impatient.bean(Engine.class).isIdle()).isTrue();
        job.open();
    }

    @Test
    void workThatLeavesItsThreadInterruptedIsStillRecorded() {
        // Tomcat drops the connection of an interrupted thread, which shows that the flag was kept.
        assertThatThrownBy(job.at(app, "/charge").header("Script", "interrupt")::send)
                .isInstanceOf(IOException.class);
        assertThat(app.bean(Engine.class).isIdle()).isTrue();
        assertThat(job.at(impatient, "/charge").outcome()).isEqualTo("201 replay");
    }
}
