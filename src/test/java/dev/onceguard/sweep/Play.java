package dev.onceguard.sweep;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.Reply;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.core.ConditionFactory;

/** Plays one case: holds a request at its moment, strikes, lets it go on, and repeats its key. */
final class Play {
    private final Rig rig;
    private final Case plan;
    private final Trial trial;
    private final Pause pause;
    private final Gate bystanders = new Gate();

    Play(Rig rig, Case plan) {
        this.rig = rig;
        this.plan = plan;
        trial = new Trial(plan.moment());
        pause = plan.moment() == Moment.IN_COMMIT ? rig.ledger.pauseCommits() : trial.gate;
        rig.app.bean(OuterFilter.class).trial = trial;
        rig.app.bean(Bystanders.class).gate = bystanders;
    }

    Findings run() {
        try {
            long buffered = rig.buffered();
            var first = send(Visit.FIRST);
            waitFor("the request reaches its moment").until(pause::isReached);
            Reply bystander = strike(first);
            rig.proxy.delayMillis = 0;
            Optional<Reply> answer = awaitAnswer(first);
            List<Reply> repeats = List.of(repeat(), repeat());
            awaitRest();
            waitFor("the buffer is given back").until(rig::buffered, bytes -> bytes <= buffered);
            return new Findings(
                    plan, List.copyOf(trial.starts), rig.ledger.entries(trial.key), answer, repeats, bystander);
        } finally {
            pause.release();
            bystanders.release();
            rig.proxy.delayMillis = 0;
        }
    }

    /** Returns what a bystander got, whose request was open from the fault until the first request's work was over. */
    private Reply strike(CompletableFuture<HttpResponse<byte[]>> first) {
        switch (plan.fault()) {
            case DISCONNECT -> disconnect(first);
            case TIMEOUT -> timeOut(first);
            case SLOW_STORE -> goOnSlowly();
            case LATE_DISCONNECT -> {
                goOnSlowly();
                disconnect(first);
            }
            case LATE_TIMEOUT -> {
                goOnSlowly();
                timeOut(first);
            }
            case STALLED_STORE -> waitFor("the guard gives up on the store").until(first::isDone);
        }
        var bystander = rig.send("/bystander", trial.key, Bystanders.SENDER);
        waitFor("the bystander arrives").until(bystanders::isReached);
        LockSupport.parkNanos(plan.jitter().toNanos());
        pause.release();
        awaitRest();
        bystanders.release();
        return new Reply(bystander.join());
    }

    private void goOnSlowly() {
        rig.proxy.delayMillis = plan.storeDelay().toMillis();
        pause.release();
        LockSupport.parkNanos(plan.jitter().toNanos());
    }

    private void disconnect(CompletableFuture<?> first) {
        first.cancel(true);
        trial.ended
                .copy()
                .completeOnTimeout(false, rig.server.notice.toMillis(), MILLISECONDS)
                .join();
    }

    private void timeOut(CompletableFuture<HttpResponse<byte[]>> first) {
        trial.timeout.completeAsync(() -> true).join();
        waitFor("the timeout ends the request").until(trial.ended::isDone);
        awaitAnswer(first);
    }

    private static Optional<Reply> awaitAnswer(CompletableFuture<HttpResponse<byte[]>> request) {
        return request.orTimeout(Rig.PATIENCE.toMillis(), MILLISECONDS)
                .handle((response, failure) -> Optional.ofNullable(response).map(Reply::new))
                .join();
    }

    private void awaitRest() {
        waitFor("the request, its work and its calls to the store end").until(trial::isIdle);
        waitFor("the transaction ends").until(rig.ledger::isIdle);
    }

    /** As a client does, it tries again while it is told to. */
    private Reply repeat() {
        return waitFor("a repeat gets a final answer")
                .until(() -> new Reply(send(Visit.REPEAT).join()), reply -> !reply.outcome()
                        .matches("\\d+ (in_progress|store_unavailable)"));
    }

    private CompletableFuture<HttpResponse<byte[]>> send(String sender) {
        return rig.send(plan.shape().path, trial.key, sender);
    }

    private static ConditionFactory waitFor(String what) {
        return await(what)
                .atMost(Rig.PATIENCE)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2));
    }
}
