package dev.onceguard.test;

import static java.util.Objects.requireNonNull;

import dev.onceguard.OnCrash;
import dev.onceguard.Operations.State;
import dev.onceguard.Step;
import dev.onceguard.engine.Engine;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.Run;
import dev.onceguard.store.Threads;
import dev.onceguard.test.Point.Moment;
import dev.onceguard.test.Scenario.Fate;
import dev.onceguard.test.WatchedRecord.Snapshot;
import java.util.ArrayList;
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
import java.util.stream.IntStream;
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

    private static final int TRIES_BEFORE_DEADLINE = 3;

    private static final class Crash extends Error {
        private static final long serialVersionUID = 1L;

        Crash() {
            super("The crash kit has ended this try", null, false, false);
        }
    }

    final String key = UUID.randomUUID().toString();
    final Scenario scenario;
    final Inspection inspection;
    final Lookups lookups;
    private final Options options;

    private final ApplicationContext context;
    private final CrashKit.Call call;
    private final Set<Point> passed = Collections.synchronizedSet(new LinkedHashSet<>());
    /** The points from which a deadline must lead to an end. A step in doubt that has no undo, or neither a lookup nor a key, may rightly need a person. */
    private final Set<Point> undoable = ConcurrentHashMap.newKeySet();

    private final List<String> crashes = new CopyOnWriteArrayList<>();

    private final List<String> problems = new CopyOnWriteArrayList<>();

    /** Those of its first try. */
    private final List<Step<?>> steps = new CopyOnWriteArrayList<>();

    private final AtomicInteger struckCalls = new AtomicInteger();
    private volatile @Nullable Runnable lateBooking;
    private volatile @Nullable Run lastTry;
    private volatile @Nullable Snapshot atCrash;
    private volatile @Nullable Snapshot beforeEnd;
    private volatile @Nullable Throwable answer;
    private volatile boolean leftNoStep;
    private List<Point> passedAtFirst = List.of();
    private final AtomicInteger position = new AtomicInteger();
    private String failure = "";

    Trial(ApplicationContext context, CrashKit.Call call, Options options, Lookups lookups, Scenario scenario) {
        this.options = options;
        this.lookups = lookups;
        this.inspection = new Inspection(context.getBean(JsonValues.class), problems::add);
        this.context = context;
        this.call = call;
        this.scenario = scenario;
    }

    /** Returns the state that it ends in, or stays in. */
    State play() {
        CrashingSteps crashing = context.getBean("onceguardSteps", CrashingSteps.class);
        crashing.follow(this);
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
            Runnable later = scenario.fate() == Fate.RETRIES ? this::send : this::resume;
            bookAfter(later);
            Fault fault = scenario.fault();
            for (int tries = 0; tries < MOST_TRIES && record().isUnderWay(); tries++) {
                if (fault != null && fault.isForGood() && tries == TRIES_BEFORE_DEADLINE) {
                    record().passDeadline();
                }
                failure = record().failure().orElse(failure);
                record().passUntilNextTry(tries);
                tryOnce(later);
            }
            if (scenario.fate() == Fate.RETURNS_LATE && (leftNoStep || record().state() == State.DONE)) {
                tryOnce(this::send);
            }
            // The check may count what the listeners of its end have done.
            resume();
            return record().state();
        } finally {
            crashing.follow(null);
        }
    }

    /** Makes one try at the last moment before a call that has timed out reaches its provider. */
    private void bookAfter(Runnable oneTry) {
        Runnable booking = lateBooking;
        if (booking != null) {
            if (record().isUnderWay()) {
                record().pass(requireNonNull(options.lateness()).toMillis() * 9 / 10);
                tryOnce(oneTry);
            }
            booking.run();
        }
    }

    void bookLater(Runnable booking) {
        lateBooking = booking;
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
    int reach(Run operation, Step<?> step, Object code) {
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
        if (passedAtFirst.isEmpty()) {
            steps.add(step);
        } else if (record().record().entry(step.name()) != null) {
            inspection.reachedAgain(step.name(), code);
        }
        return position.getAndIncrement();
    }

    /** Returns how this call of that step is to fail, if it is. */
    @Nullable
    Fault strike(int at, Step<?> step) {
        Fault fault = scenario.fault();
        if (fault == null || fault.step() != at || !fault.strikes(struckCalls.incrementAndGet())) {
            return null;
        }
        if (crashes.isEmpty()) {
            crashes.add(fault.of(step.name()));
        }
        return fault;
    }

    void undone(Step<?> step) {
        lookups.undone(record().record().derivedKey(step.name()));
    }

    void found(String problem) {
        problems.add(problem);
    }

    /** The first that the kit has seen by itself. */
    @Nullable
    String problem() {
        return problems.isEmpty() ? null : problems.get(0);
    }

    List<Step<?>> steps() {
        return steps;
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
                || (point.moment() == Moment.AFTER_EFFECT
                        && (step.lookup() != null || step.onCrash() == OnCrash.RERUN)
                        && step.undo() != null)) {
            undoable.add(point);
        }
    }

    private boolean isNextCrash(Point point) {
        int crashed = crashes.size() - (scenario.fault() == null ? 0 : 1);
        return atCrash == null
                && crashed >= 0
                && crashed < scenario.crashes().size()
                && point.equals(scenario.crashes().get(crashed));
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

    /** A crash at each point that its first try has passed with each fate, and each failure of each step. */
    List<Scenario> followUps() {
        boolean finishes = requireNonNull(lastTry).policy().finishWithin() != null;
        Stream<Point> end = passedAtFirst.stream()
                .reduce((earlier, later) -> later)
                .filter(last -> last.moment() == Moment.RECORDED)
                .map(last -> new Point(Moment.END, last.step()))
                .stream();
        Stream<Scenario> crashing = Stream.concat(passedAtFirst.stream(), end).flatMap(point -> Stream.of(Fate.values())
                .filter(fate -> switch (fate) {
                    case RETRIES, VANISHES -> true;
                    case RETURNS_LATE -> finishes;
                    case TIME_RUNS_OUT -> finishes && undoable.contains(point);
                })
                .map(fate -> new Scenario(List.of(point), null, fate)));
        return Stream.concat(crashing, IntStream.range(0, steps.size()).boxed().flatMap(at -> failuresOf(at, finishes)))
                .toList();
    }

    /** Only a deadline ends a step that fails for good. */
    private Stream<Scenario> failuresOf(int at, boolean finishes) {
        Step<?> step = steps.get(at);
        List<Scenario> all = new ArrayList<>();
        for (Fault.Kind kind : Fault.Kind.values()) {
            Fault fault = new Fault(kind, at);
            if (kind == Fault.Kind.LATE
                    ? options.lateness() != null && !step.transactional()
                    : finishes || !fault.isForGood()) {
                all.add(new Scenario(List.of(), fault, finishes ? Fate.VANISHES : Fate.RETRIES));
                if (kind == Fault.Kind.LATE && finishes && undoable.contains(new Point(Moment.AFTER_EFFECT, at))) {
                    all.add(new Scenario(List.of(), fault, Fate.TIME_RUNS_OUT));
                }
            }
        }
        return all.stream();
    }

    /** Whether it need not end as the clean run did. Until a step is stored, only its client can take it up again. */
    boolean mayEndUndone() {
        return scenario.fate() == Fate.TIME_RUNS_OUT || (scenario.fate() == Fate.VANISHES && leftNoStep);
    }

    boolean isOffPath() {
        return record().record().is(OperationRecord.Mark.OFF_PATH);
    }

    /** A decline speaks only for its own call, so with no lookup an earlier one rightly needs a person. */
    boolean isDeclinedInDoubt() {
        return record().record().effects().stream().anyMatch(effect -> effect.is(StepEntry.Mark.DECLINED));
    }

    /** Only a store in the application's own database knows whether a transaction that was cut off has committed. */
    boolean waitsForLostCommit() {
        return isListed()
                && steps.stream()
                        .filter(Step::transactional)
                        .map(step -> record().record().entry(step.name()))
                        .anyMatch(entry -> entry != null
                                && (entry.state() == StepEntry.State.BEGUN || entry.isUndoInDoubt())
                                && !entry.is(StepEntry.Mark.SETTLES_ITSELF));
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
