package dev.onceguard.test;

import dev.onceguard.Operations.State;
import dev.onceguard.engine.Engine;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.Assert;

/**
 * Crashes an operation at every point of its steps, has each step fail, and checks what is left once it has ended. Any Spring Boot test can have
 * one injected. It needs no server, and waits out no lease or back-off.
 *
 * <pre>{@code
 * kit.test(
 *         key -> mvc.perform(post("/checkout").header("Idempotency-Key", key).content(cart(key))),
 *         (key, state) -> assertThat(provider.chargesFor(key)).hasSize(state == DONE ? 1 : 0));
 * }</pre>
 */
public final class CrashKit {
    /** Sends the request. It is called again for each retry, and whatever it throws counts as that try's answer. */
    @FunctionalInterface
    public interface Call {
        /** The key is new for each crash, and the same for each retry after it. */
        void send(String key) throws Exception;
    }

    /** Throws unless what the operation has left in the outside world is right. */
    @FunctionalInterface
    public interface Check {
        /** The state is {@code DONE} if the work has succeeded. Nothing should stand if it is {@code UNDONE} or {@code CANCELLED}. */
        void verify(String key, State state) throws Exception;
    }

    private final ApplicationContext context;
    private final Options options;

    CrashKit(ApplicationContext context, Options options) {
        this.context = context;
        this.options = options;
    }

    /** Returns a kit for work that is meant to wait for its client or for a person. The check is then given such states too. */
    public CrashKit allowingWaits() {
        return new CrashKit(
                context, new Options(true, options.lateness(), options.outage(), options.pointsOfNoReturn()));
    }

    /** Returns a kit that also has each call time out, and reach its provider this much later. Give it the real provider's worst. */
    public CrashKit bookingLate(Duration lateness) {
        return new CrashKit(
                context, new Options(options.mayWait(), lateness, options.outage(), options.pointsOfNoReturn()));
    }

    /** Returns a kit that asks each lookup while its provider is down. The switch gets true to take the stand-ins down, and false after. */
    public CrashKit withOutage(Consumer<Boolean> down) {
        return new CrashKit(
                context, new Options(options.mayWait(), options.lateness(), down, options.pointsOfNoReturn()));
    }

    /** Returns a kit for work in which these steps are meant to have no undo, though others follow them. */
    public CrashKit withPointOfNoReturn(String... steps) {
        return new CrashKit(
                context,
                new Options(options.mayWait(), options.lateness(), options.outage(), Set.copyOf(List.of(steps))));
    }

    /**
     * Learns the steps from a clean run, and then plays each crash and each failure. The kit itself fails one after which the operation does not
     * end, ends otherwise than the clean run did, or stays listed for an operator. The application's own background rests meanwhile.
     *
     * @throws AssertionError which names each crash that went wrong
     */
    public void test(Call call, Check check) {
        Engine engine = context.getBeanProvider(Engine.class).getIfAvailable();
        Assert.state(
                engine != null,
                "The crash kit needs the guard. Set onceguard.store=memory, and not onceguard.enabled=false");
        SmartLifecycle background = engine.finisher;
        synchronized (background) {
            background.stop();
            try {
                report(playAll(call, check));
            } finally {
                background.start();
            }
        }
    }

    private List<AssertionError> playAll(Call call, Check check) {
        Lookups lookups = new Lookups(options.outage());
        Trial clean = new Trial(context, call, options, lookups, Scenario.CLEAN);
        State usual = clean.play();
        List<AssertionError> failures = new ArrayList<>();
        Verdicts verdicts = new Verdicts(options, clean, usual, check);
        verdicts.of(clean, usual).ifPresent(failures::add);
        Deque<Scenario> ahead = new ArrayDeque<>(failures.isEmpty() ? clean.followUps() : List.of());
        Set<Point> undos = new HashSet<>(clean.passed());
        while (!ahead.isEmpty()) {
            Trial trial = new Trial(context, call, options, lookups, ahead.remove());
            verdicts.of(trial, trial.play()).ifPresent(failures::add);
            // An undo that the clean run had no need of is crashed where it is first met.
            trial.passed().stream()
                    .filter(point -> point.moment().isInUndo() && undos.add(point))
                    .forEach(point -> ahead.add(trial.scenario.then(point)));
        }
        return failures;
    }

    private static void report(List<AssertionError> failures) {
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    failures.stream()
                            .map(failure ->
                                    "- " + String.valueOf(failure.getMessage()).replaceAll("\\s+", " "))
                            .collect(Collectors.joining(
                                    "\n", "The operation went wrong in " + failures.size() + " of its runs:\n", "")),
                    failures.get(0).getCause());
        }
    }
}
