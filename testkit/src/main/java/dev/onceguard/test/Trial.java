package dev.onceguard.test;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Operations.State;
import dev.onceguard.Step;
import dev.onceguard.engine.Engine;
import dev.onceguard.run.Run;
import dev.onceguard.store.Threads;
import dev.onceguard.test.Point.Moment;
import dev.onceguard.test.Scenario.Fate;
import dev.onceguard.test.WatchedRecord.Snapshot;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;

/**
 * One operation, played through a scenario. A crash is an Error, after which the record is put back as it was at that moment, so
 * that nothing which the dying try still wrote counts. Its parts run one after the other, though on several threads.
 */
final class Trial {
    /** With the back-off, these last for more than two hours of the record's time. */
    private static final int MOST_TRIES = 40;

    private static final class Crash extends Error {
        private static final long serialVersionUID = 1L;

        Crash() {
            super("The crash kit has ended this try", null, false, false);
        }
    }

    final String key = UUID.randomUUID().toString();
    final Scenario scenario;

    private final ApplicationContext context;
    private final CrashKit.Call call;
    private final Set<Point> passed = Collections.synchronizedSet(new LinkedHashSet<>());
    /** The points from which a deadline must lead to an end. A step in doubt that has no lookup or no undo may rightly need a person. */
    private final Set<Point> undoable = ConcurrentHashMap.newKeySet();

    private final List<String> crashes = new CopyOnWriteArrayList<>();

    private volatile @Nullable Run lastTry;
    private volatile @Nullable Snapshot atCrash;
    private volatile @Nullable Snapshot beforeEnd;
    private volatile @Nullable Throwable answer;
    private volatile boolean leftNoStep;
    private List<Point> passedAtFirst = List.of();
    private final AtomicInteger position = new AtomicInteger();
    private String failure = "";

    Trial(ApplicationContext context, CrashKit.Call call, Scenario scenario) {
        this.context = context;
        this.call = call;
        this.scenario = scenario;
    }

    /** Returns the state that it ends in, or stays in. */
    State play() {
        CrashingSteps steps = context.getBean("onceguardSteps", CrashingSteps.class);
        steps.follow(this);
        try {
            tryOnce(this::send);
            passedAtFirst = passed();
            if (lastTry == null || (crashes.isEmpty() && !scenario.crashes().isEmpty())) {
                throw new AssertionError(
                        "The call reached " + (lastTry == null ? "no step" : "fewer steps than the clean run")
                                + ". It must send the key that it is given, and succeed however often the kit has run it",
                        answer);
            }
            if (scenario.fate() == Fate.TIME_RUNS_OUT) {
                record().passDeadline();
            }
            for (int tries = 0; tries < MOST_TRIES && record().isUnderWay(); tries++) {
                failure = record().failure().orElse(failure);
                record().passUntilNextTry(tries);
                tryOnce(scenario.fate() == Fate.RETRIES ? this::send : this::resume);
            }
            if (scenario.fate() == Fate.RETURNS_LATE && (leftNoStep || record().state() == State.DONE)) {
                tryOnce(this::send);
            }
            return record().state();
        } finally {
            steps.follow(null);
        }
    }

    private void tryOnce(Runnable oneTry) {
        oneTry.run();
        Snapshot left = atCrash != null ? atCrash : beforeEnd;
        atCrash = null;
        beforeEnd = null;
        if (left != null) {
            record().restore(left);
        }
    }

    private void send() {
        try {
            call.send(key);
        } catch (Exception | AssertionError | Crash e) {
            answer = e;
        }
    }

    /** On a thread of its own, which has none of the test's thread-locals. */
    private void resume() {
        CompletableFuture.runAsync(
                        () -> context.getBean(Engine.class).resumer.resume(record().id()),
                        task -> Threads.named("crash-kit").newThread(task).start())
                .join();
    }

    private WatchedRecord record() {
        return new WatchedRecord(
                context.getBean(Engine.class), requireNonNull(lastTry).claim().id());
    }

    /** Returns the position of the step that this try has come to, or -1 if it is a step of another operation. */
    int reach(Run operation) {
        Run earlier = lastTry;
        if (operation.policy().isStep()
                || (earlier != null
                        && !earlier.claim().id().equals(operation.claim().id()))) {
            return -1;
        }
        if (!operation.equals(earlier)) {
            lastTry = operation;
            position.set(0);
        }
        return position.getAndIncrement();
    }

    /** Throws if the try is to crash here, or has crashed and has caught that. */
    void pass(Point point, Step<?> step) {
        if (isNextCrash(point)) {
            atCrash = crash(point.moment(), step.name());
        } else if (point.moment() == Moment.RECORDED && isNextCrash(new Point(Moment.END, point.step()))) {
            // No step tells of the work's end. So the try runs on, and only what it then writes is lost.
            beforeEnd = crash(Moment.END, step.name());
        }
        if (atCrash != null) {
            throw new Crash();
        }
        passed.add(point);
        if (point.moment() == Moment.RECORDED
                || (point.moment() == Moment.AFTER_EFFECT && step.lookup() != null && step.undo() != null)) {
            undoable.add(point);
        }
    }

    private boolean isNextCrash(Point point) {
        return atCrash == null
                && crashes.size() < scenario.crashes().size()
                && point.equals(scenario.crashes().get(crashes.size()));
    }

    /** Returns the record as the crash leaves it. */
    private Snapshot crash(Moment moment, String step) {
        if (moment == Moment.RECORDED || moment == Moment.END) {
            record().awaitResultOf(step);
        }
        crashes.add("crashed " + moment.of(step));
        Snapshot left = record().snapshot();
        if (!left.hasSteps()) {
            leftNoStep = true;
        }
        return left;
    }

    List<Point> passed() {
        return List.copyOf(passed);
    }

    /** A crash at each point that its first try has passed, with each fate. */
    List<Scenario> followUps() {
        boolean finishes = requireNonNull(lastTry).policy().finishWithin() != null;
        Stream<Point> end = passedAtFirst.stream()
                .reduce((earlier, later) -> later)
                .filter(last -> last.moment() == Moment.RECORDED)
                .map(last -> new Point(Moment.END, last.step()))
                .stream();
        return Stream.concat(passedAtFirst.stream(), end)
                .flatMap(point -> Stream.of(Fate.values())
                        .filter(fate -> switch (fate) {
                            case RETRIES, VANISHES -> true;
                            case RETURNS_LATE -> finishes;
                            case TIME_RUNS_OUT -> finishes && undoable.contains(point);
                        })
                        .map(fate -> new Scenario(List.of(point), fate)))
                .toList();
    }

    /** Whether it need not end as the clean run did. Until a step is stored, only its client can take it up again. */
    boolean mayEndUndone() {
        return scenario.fate() == Fate.TIME_RUNS_OUT || (scenario.fate() == Fate.VANISHES && leftNoStep);
    }

    boolean isListed() {
        return record().isListed();
    }

    String lastFailure() {
        return failure.isEmpty() ? "" : ". Its last try failed with " + failure;
    }

    String describe() {
        return crashes.isEmpty()
                ? "with no crash"
                : Stream.concat(
                                Stream.of(crashes.get(0), scenario.fate().words),
                                crashes.stream().skip(1).map("then it "::concat))
                        .collect(Collectors.joining("; "));
    }
}
