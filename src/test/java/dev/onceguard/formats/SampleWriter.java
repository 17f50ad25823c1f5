package dev.onceguard.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.formats.Work.Cart;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Patience;
import dev.onceguard.testing.Release;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Has real instances leave a key in every state, kills them, and freezes their store. README.md here says how to run it. */
@RequiredArgsConstructor
public final class SampleWriter {
    private final Map<String, Sample> samples = new LinkedHashMap<>();
    /** Null for this version. */
    private final Release release;

    private final Frozen frozen;
    private final SampleStore store;
    private AppProcess app;

    /** Arguments: the folder, a release or "current", and optionally the kinds of store. */
    public static void main(String[] args) {
        new Patience();
        Release release = args[1].equals("current") ? null : new Release(args[1]);
        List<String> kinds = args.length > 2
                ? List.of(args).subList(2, args.length)
                : Stream.concat(SampleStore.KINDS.stream(), Stream.of("gateway"))
                        .toList();
        for (String kind : kinds) {
            for (boolean sealed : List.of(false, true)) {
                Frozen frozen = new Frozen(args[0], kind, sealed);
                try (SampleStore store = SampleStore.of(kind, "postgresql")) {
                    SampleWriter writer = new SampleWriter(release, frozen, store);
                    if (kind.equals("gateway")) {
                        writer.gateway();
                    } else {
                        writer.application();
                    }
                    frozen.write(writer.samples.values(), store);
                }
                System.out.println("Wrote " + frozen.file());
            }
        }
    }

    private void gateway() {
        try (Backend backend = new Backend();
                AppProcess gateway =
                        backend.gateway(release == null ? Path.of(".") : release.folder(), frozen, store)) {
            gateway.ready();
            assertThat(Backend.order(gateway, "done", "ann", "201").outcome()).isEqualTo("201");
            assertThat(Backend.order(gateway, "in doubt", "ann", "500").outcome())
                    .isEqualTo("500");
            var unused = Backend.order(gateway, "lapsed", "ann", "hang").start();
            await().until(() -> backend.keys.contains("lapsed"));
        }
    }

    /** Each instance is dead before the next one starts. */
    private void application() {
        // Only this release wrote bars over the step records of 0.2.0, which had no stores of one's own.
        boolean oldSteps =
                new Release("0.3.0").equals(release) && !frozen.kind().equals("rows");
        if (oldSteps) {
            on(new Release("0.2.0"), OrderApp.class, this::stepRecords, "onceguard.lease=1s");
        }
        // Work that waits here loses its lease, as if its instance were paused.
        on(
                release,
                SampleApp.class,
                () -> {
                    runs();
                    tokens();
                    journals();
                    if (oldSteps) {
                        bars();
                    }
                    plansThatTheBackgroundHasTried();
                    lapses();
                },
                "onceguard.lease=1s",
                "onceguard.limits.run-time=1s");
        on(release, SampleApp.class, this::whatIsUnderWay, "onceguard.lease=1h", "onceguard.finishing.threads=0");
    }

    private void on(Release version, Class<?> source, Runnable script, String... more) {
        String[] properties = SampleApp.properties(
                Stream.of(Stream.of("sample.writing=true"), store.properties(), frozen.keys(), Stream.of(more))
                        .flatMap(some -> some));
        try (AppProcess instance =
                version == null ? AppProcess.of(source, properties) : version.start(source, properties)) {
            app = instance.ready();
            // A cold instance could outlast the short lease.
            Sample.of("warm-up", "pay").at(app, "ann", "reserve=fail").send();
            script.run();
        }
    }

    private void stepRecords() {
        send(Sample.of("old steps", "pay"), "after charge=fail", "500");
        send(Sample.of("old step in doubt", "pay"), "charge=timeout", "500");
        send(Sample.of("barred step", "pay"), "charge=timeout", "500");
        send(Sample.of("bar with a doubt", "pay"), "reserve=timeout", "500");
        leave(Sample.of("old lapsed step", "pay"), "charge=wait");
    }

    private void runs() {
        send(Sample.of("response", "order"), "none", "201");
        send(Sample.of("redirect", "redirect"), "none", "302");
        send(Sample.of("error page", "refuse"), "none", "402");
        send(Sample.of("no answer", "reject"), "none", "200");
        send(Sample.of("value", "quote"), "none", "200");
        send(Sample.of("fraction", "quote").withCart(new Cart("tea", 1, 0)), "none", "200");
        send(Sample.of("freed", "order"), "order=fail", "500");
        send(Sample.of("in doubt", "order"), "order=timeout", "500");
        send(Sample.of("odd key", "quote"), "order=timeout", "500");
        Sample settled = send(Sample.of("settled", "order"), "order=timeout", "500");
        Sample.settle(app, settled.entry(app), "done", null);
        cancel(Sample.of("cancelled", "order"), "cancelled");
    }

    private void tokens() {
        keep(Sample.of("anyone's token", "token")
                .withKey(app.post("/issue").header("Type", "token").send().text()));
        keep(token("ann's token", "token"));
        assertThat(keep(token("spent token", "token")).withType("spend").at(app).outcome())
                .isEqualTo("200");
        send(token("done token", "token"), "none", "200");
        send(token("token put back", "token"), "order=fail", "500");
        send(token("token in doubt", "token"), "order=timeout", "500");
        cancel(token("cancelled token", "token"), "cancelled");
        send(token("unfinished token", "token-checkout"), "after charge=fail", "500");
    }

    private void journals() {
        send(Sample.of("unfinished", "checkout"), "ship=fail", "500");
        send(Sample.of("pages", "checkout").withCart(new Cart("tea", 40, 1100)), "after charge=fail", "500");
        send(Sample.of("result too large", "checkout").withCart(new Cart("tea", 0, 5000)), "after charge=fail", "500");
        send(Sample.of("keyed step in doubt", "checkout"), "reserve=timeout", "500");
        send(Sample.of("step in doubt", "checkout"), "charge=timeout", "500");
        Sample settled = send(Sample.of("settled step", "checkout"), "charge=timeout", "500");
        Sample.settle(app, settled.step(app, "charge"), "done", "by hand");
        send(Sample.of("journal in doubt", "doubting"), "after charge=timeout", "500");
        send(Sample.of("undoing", "checkout"), "after charge=decline;undo reserve=fail", "409 in_progress");
        send(Sample.of("undone", "checkout"), "charge=decline", "402");
        send(Sample.of("kept decline", "checkout"), "charge=block", "403");
        send(send(Sample.of("second round", "checkout"), "charge=decline", "402"), "after charge=fail", "500");
        cancel(send(Sample.of("undone and cancelled", "checkout"), "charge=decline", "402"), "cancelled");
        send(Sample.of("kept failure", "checkout"), "after charge=502", "502");
        send(Sample.of("done over a doubt", "checkout"), "charge=timeout;after charge=catch", "200");
        send(send(Sample.of("diverged", "checkout"), "after charge=fail", "500"), "charge=skip;ship=skip", "200");
        Sample closed = send(Sample.of("closed", "checkout"), "after charge=fail", "500");
        Sample.settle(app, closed.entry(app), "close", null);

        Sample late = leave(Sample.of("late", "pay"), "reserve=wait");
        assertThat(late.at(app).onceEnded().outcome()).isEqualTo("200");
        open(late);
        await().until(() ->
                app.get("/actuator/onceguard?state=late").send().text().contains("reserve"));
    }

    private void bars() {
        send(samples.get("barred step"), "none", "409 outcome_unknown");
        // A try that has been taken over bars the step, and then cannot move the step's doubt into the journal.
        Sample sample = leave(samples.get("bar with a doubt"), "start=wait");
        awaitState(sample, "lapsed");
        var unused = sample.at(app, "ann", "start=hang").start();
        await().until(() -> sample.entry(app).path("attempt").asInt() == 2);
        open(sample);
        await().until(() -> !sample.step(app, "reserve").has("id"));
    }

    private void plansThatTheBackgroundHasTried() {
        Sample finished = send(Sample.of("finished", "finish"), "after charge=fail once", "409 in_progress");
        Sample timedOut = send(Sample.of("timed out", "hurry"), "after charge=fail", "409 in_progress");
        Sample stuck = send(Sample.of("stuck", "hurry"), "after ship=fail", "409 in_progress");
        send(token("plan in doubt", "token-finish"), "after charge=timeout", "409 in_progress");
        awaitState(finished, "done");
        awaitState(timedOut, "cancelled");
        awaitState(stuck, "stuck");
    }

    /** The plans come last, so that the instance dies before its background takes them up. */
    private void lapses() {
        leave(Sample.of("lapsed", "order"), "order=wait");
        leave(Sample.of("lapsed rerun", "rerun"), "order=wait");
        leave(Sample.of("lapsed journal", "checkout"), "charge=wait");
        leave(Sample.of("plan with no step", "finish"), "start=wait");
        leave(Sample.of("lapsed plan", "finish"), "reserve=wait");
    }

    private void whatIsUnderWay() {
        leave(Sample.of("running", "order"), "order=wait");
        leave(token("running token", "token"), "order=wait");
        leave(Sample.of("running journal", "checkout"), "charge=wait");
        String halfway = "after charge=fail";
        send(Sample.of("plan", "finish"), halfway, "409 in_progress");
        send(Sample.of("large plan", "finish").withCart(new Cart("tea".repeat(400), 0, 0)), halfway, "409 in_progress");
        send(token("token's plan", "token-finish"), halfway, "409 in_progress");
        send(Sample.of("bean's plan", "desk"), halfway, "409 in_progress");
        send(Sample.of("overdue plan", "hurry"), halfway, "409 in_progress");
        cancel(send(Sample.of("cancelled plan", "finish"), halfway, "409 in_progress"), "undoing");
    }

    private Sample token(String name, String type) {
        return Sample.of(name, type)
                .withKey(app.post("/issue")
                        .header("Type", type)
                        .header("User", "ann")
                        .send()
                        .text());
    }

    private Sample send(Sample sample, String script, String outcome) {
        assertThat(sample.at(app, "ann", script).outcome()).as(sample.name()).isEqualTo(outcome);
        return keep(sample);
    }

    /** Returns once its work is waiting. */
    private Sample leave(Sample sample, String script) {
        var unused = sample.at(app, "ann", script).start();
        await().until(app.get("/waiting").header("Sample", sample.name())::send, reply -> reply.json()
                .asBoolean());
        return keep(sample);
    }

    private void open(Sample sample) {
        app.post("/open").header("Sample", sample.name()).send();
    }

    private void cancel(Sample sample, String state) {
        assertThat(sample.status(app, "DELETE").text()).as(sample.name()).contains(state);
        keep(sample);
    }

    private void awaitState(Sample sample, String state) {
        await().alias(sample.name()).until(() -> sample.entry(app).path("state").asString(), state::equals);
    }

    /** Notes the sample, and the derived key with which it has placed an order. */
    private Sample keep(Sample sample) {
        String derivedKey = sample.effectsAt(app).stream()
                .filter(effect -> effect.startsWith("order "))
                .map(effect -> effect.substring("order ".length()))
                .findFirst()
                .orElse("");
        samples.put(sample.name(), sample.withDerivedKey(derivedKey));
        return sample;
    }
}
