package dev.onceguard.interleavings;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.StepFailedException;
import dev.onceguard.record.Found;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Outcome;
import dev.onceguard.run.Run;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Store;
import dev.onceguard.store.rows.RowStore;
import java.util.List;
import java.util.Set;
import lombok.SneakyThrows;

/** All that one seed makes happen to one key on two instances: requests, a cancel, an operator, the background and a crash. */
public final class History {
    static final Submission ORDER = Submission.ofKey(Checkout.TYPE, "key", "", Digest.of("cart"));

    /** No new fault comes after this time. */
    static final int CALM = 16_000;

    /** Nor does the background start a try after this one. */
    private static final int QUIET = 36_000;

    final Scheduler scheduler;
    final Design design;
    final Provider provider;
    final Promises promises = new Promises(this);
    final Store rows = RowStore.inMemory(1 << 20);
    final boolean hasCrash;
    private final List<Instance> instances;

    private History(Scheduler scheduler) {
        this.scheduler = scheduler;
        design = Design.draw(scheduler);
        provider = new Provider(this, scheduler);
        hasCrash = scheduler.chance(15);
        // A takeover in which a lookup fails is too rare to leave to chance.
        boolean takeover = scheduler.chance(20);
        instances = List.of(
                new Instance("A", this, takeover ? List.of(Instance.Fault.SLOW_CALL) : List.of()),
                new Instance("B", this, takeover ? List.of(Instance.Fault.FAILED_LOOKUP) : List.of()));
    }

    /** Returns its trace. */
    public static String play(long seed) {
        StandIns.scheduler = new Scheduler(seed);
        StandIns.scheduler.note("seed " + seed);
        new History(StandIns.scheduler).play();
        return String.join("\n", StandIns.scheduler.trace);
    }

    private void play() {
        scheduler.note(design.toString());
        int time = 0;
        for (int requests = 2 + scheduler.upTo(3), i = 1; i <= requests; i++) {
            Instance at = i == 1 || scheduler.chance(30) ? instances.get(0) : instances.get(1);
            Checkout request = new Checkout(at, "request " + i + " on " + at.name, false);
            scheduler.start(time, () -> request(request));
            time += scheduler.upTo(scheduler.chance(20) ? 20 : 6000);
        }
        if (scheduler.chance(30)) {
            scheduler.after(scheduler.upTo(CALM), () -> cancel(anyInstance()));
        }
        for (int visits = scheduler.upTo(3); visits > 0; visits--) {
            scheduler.start(scheduler.upTo(CALM), () -> Operator.visit(anyInstance()));
        }
        if (scheduler.chance(65)) {
            // On both sides of the deadline.
            scheduler.after(scheduler.upTo(CALM + 4000), () -> confirm(anyInstance()));
        }
        if (hasCrash) {
            scheduler.after(scheduler.upTo(scheduler.chance(50) ? 200 : CALM), () -> {
                scheduler.note("A crashes");
                instances.get(0).link.dead = true;
            });
        }
        lookForDueWork();
        scheduler.runUntil(QUIET + 2 * Instance.LEASE.toMillis());
        scheduler.start(0, this::audit);
        scheduler.runUntil(scheduler.now() + 1);
    }

    private Instance anyInstance() {
        return instances.get(scheduler.upTo(1));
    }

    @SneakyThrows
    private void request(Checkout request) {
        if (request.at.link.dead) {
            return;
        }
        scheduler.note(request.name + " comes");
        Set<String> earlier = promises.asked(request);
        Object told;
        try {
            told = request.at.engine.guard.execute(design.policy(), ORDER, request);
        } catch (IdempotencyException refusal) {
            told = refusal.code();
        } catch (Provider.Declined | Provider.TimedOut | Provider.Down | Provider.Unconfirmed | StepFailedException e) {
            Run run = request.run;
            told = run == null ? null : run.outcome();
        }
        scheduler.note(request.name + (request.at.link.dead ? " is never answered" : " is told " + told));
        if (request.at.link.dead) {
            promises.toldUnsure(request);
        } else if (told instanceof String answer) {
            promises.answered(request, answer);
        } else if (told == RefusalCode.STORE_UNAVAILABLE) {
            promises.toldNotStarted(request);
        } else if (told == Outcome.FAILED) {
            promises.toldFailed(request, earlier);
        } else {
            promises.toldUnsure(request);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A cancel that is refused promises nothing.
    private void cancel(Instance at) {
        scheduler.note("the client cancels on " + at.name);
        at.engine.inquiries.cancel(Checkout.TYPE, "", ORDER.key(), Sender.NONE).thenAccept(standing -> {
            scheduler.note(
                    "the cancel is " + (standing.accepted() ? "accepted: " : "not accepted: ") + standing.state());
            if (standing.accepted()) {
                promises.toldCancelled();
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A webhook that is lost only leaves it to the background.
    private void confirm(Instance at) {
        scheduler.note("the customer confirms, and " + at.name + " hears of it");
        provider.confirmed = true;
        at.engine.inquiries.finish(Checkout.TYPE, "", ORDER.key());
    }

    private void lookForDueWork() {
        for (Store.Due due : rows.due(0, 1).join()) {
            scheduler.start(0, () -> anyInstance().engine.resumer.resume(due.id()));
        }
        if (scheduler.now() < QUIET) {
            scheduler.after(scheduler.upTo(1000), this::lookForDueWork);
        }
    }

    private void audit() {
        Instance survivor = instances.get(1);
        Found last = survivor.engine.settlements.find(ORDER.id());
        List<String> listed = survivor.engine.settlements.scan("", 16, Found::isListed).found().stream()
                .map(found -> found.state().name())
                .sorted()
                .toList();
        scheduler.note(
                "it ends " + last.state() + ", with " + provider.standing + " standing and " + listed + " listed");
        promises.audit(last, !listed.isEmpty());
    }
}
