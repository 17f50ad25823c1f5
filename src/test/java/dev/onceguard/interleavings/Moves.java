package dev.onceguard.interleavings;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.StepRules;
import dev.onceguard.record.Undoing;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** All that one try can do next. It only strings the real transitions together, in the order that the guard does. A try may
 * stop for good anywhere, which is a crash. */
@RequiredArgsConstructor
final class Moves {
    private final Rules rules;
    private final List<StepRules> steps;
    private final World world;
    private final Try self;
    private final BiConsumer<String, World> next;

    void all() {
        switch (self.at()) {
            case WAITING -> claim();
            case STEP -> reach();
            case BEGIN -> begin();
            case CALL -> call();
            case RETURN ->
                go(
                        "returns",
                        world,
                        self.noting(note(Note.Kind.RETURNED, done(entry()))).next());
            case SUCCEEDED ->
                end(journal -> Ownership.completed(journal, Answer.NULL, 200, entry -> true, world.now()));
            case FAILED ->
                end(journal -> Schedule.failed(
                        self.background() || !journal.effects().isEmpty() ? journal : journal.withPlan(null),
                        world.now()));
            case CONFIRM -> confirm();
            case UNDO -> undo();
            case GONE -> {}
        }
        if (!self.notes().isEmpty() && !isPrivate()) {
            write(self, UnaryOperator.identity(), (stored, after) -> go("writes its notes", stored, after));
        }
    }

    /** Whether its next move is one that nobody else can see, and whose time does not matter. */
    boolean isPrivate() {
        return self.at() == Try.At.RETURN
                || (self.at() == Try.At.UNDO && Undoing.next(self.view()) == null)
                || (self.at() == Try.At.STEP
                        && (self.step() == steps.size()
                                || step().course(self.view(), world.now()) != StepRules.Course.LOOK_UP));
    }

    private void claim() {
        if (self.id() > 0 && world.tries().get(self.id() - 1).at() == Try.At.WAITING) {
            return;
        }
        Claim claim = self.claim();
        Journal found = world.journal();
        Journal held = found == null
                ? Ownership.opened(Transitions.opened(claim), claim, claim.retention(), world.now())
                : Ownership.bid(found, claim, claim.retention(), world.now()).next();
        if (held != null) {
            take(
                    "claims",
                    rules.finishes()
                            ? Schedule.planned(
                                    held, "checkout", Answer.NULL, Duration.ofMillis(rules.finishWithin()), world.now())
                            : held,
                    self);
        }
        Journal resumed = found == null ? null : Schedule.resumed(found, claim, world.now());
        if (resumed != null) {
            take("is made in the background", resumed, self.withBackground(true));
        }
    }

    private void take(String how, Journal held, Try taker) {
        go(
                how,
                world.storing(held),
                !held.isHeldBy(self.claim().owner())
                        ? self.gone()
                        : taker.withView(held)
                                .withAt(held.phase() == Journal.Phase.UNDOING ? Try.At.UNDO : Try.At.STEP));
    }

    private void confirm() {
        fault("cannot reach the store", world, self.withAt(Try.At.FAILED));
        write(self, UnaryOperator.identity(), (stored, after) -> go("confirms", stored, after.withAt(Try.At.UNDO)));
    }

    private void undo() {
        StepEntry entry = Undoing.next(self.view());
        if (entry == null) {
            go("has nothing to undo", world, self.withAt(Try.At.FAILED));
            return;
        }
        StepRules step = steps.stream()
                .filter(each -> each.name().equals(entry.name()))
                .findFirst()
                .orElseThrow();
        String key = self.view().derivedKey(step.name());
        if (entry.state() == StepEntry.State.BEGUN && !(step.looksUp() && world.has(key))) {
            go(
                    "finds nothing",
                    world,
                    !step.looksUp() || step.isTooEarly(entry, world.now())
                            ? self.withAt(Try.At.FAILED)
                            : self.noting(new Note(Note.Kind.NOT_FOUND, step, null, 0))
                                    .withAt(Try.At.CONFIRM));
            return;
        }
        go(
                "undoes",
                world.undoing(key),
                self.noting(new Note(Note.Kind.UNDONE, step, null, 0)).withAt(Try.At.CONFIRM));
        fault("fails to undo", world, self.withAt(Try.At.FAILED));
        fault("undoes, and loses the reply", world.undoing(key), self.withAt(Try.At.FAILED));
    }

    private void reach() {
        if (self.step() == steps.size()) {
            go("has its receipt", world, self.withAt(Try.At.SUCCEEDED));
            return;
        }
        switch (step().course(self.view(), world.now())) {
            case REPLAY -> go("replays", world, self.next());
            case HOLD, FAIL, STOP -> go("is held", world, self.withAt(Try.At.FAILED));
            case CALL -> go("reaches", world, self.withBefore(entry()).withAt(Try.At.BEGIN));
            case LOOK_UP ->
                go(
                        "looks up",
                        world,
                        world.has(effect().key())
                                ? self.noting(note(
                                                Note.Kind.LOOKED_UP, done(entry().withCaller(Slot.Versioned.NOBODY))))
                                        .next()
                                : step().isTooEarly(entry(), world.now())
                                        ? self.noting(note(Note.Kind.WAITING, null))
                                                .withAt(Try.At.FAILED)
                                        : self.withBefore(entry()).withAt(Try.At.BEGIN));
        }
    }

    private void begin() {
        Try asking = self.noting(note(Note.Kind.BEGUN, null));
        Try unsure = asking.noting(note(Note.Kind.DECLINED, self.before())).withAt(Try.At.FAILED);
        fault("cannot reach the store", world, unsure);
        write(asking, UnaryOperator.identity(), (stored, after) -> {
            go(
                    "begins",
                    stored,
                    after.withAt(
                            StepMoves.callable(after.view(), step().name()) == null ? Try.At.FAILED : Try.At.CALL));
            fault("begins, and loses the reply", stored, unsure);
        });
    }

    private void call() {
        Try declined = self.noting(note(Note.Kind.DECLINED, self.before()));
        fault("is turned down", world, declined.withAt(Try.At.FAILED));
        if (rules.finishes() && step().name().equals(Rules.CHARGE)) {
            fault(
                    "is declined",
                    world,
                    declined.noting(note(Note.Kind.DECIDED, null)).withAt(Try.At.CONFIRM));
        }
        if (step().transactional()) {
            write(self.noting(note(Note.Kind.LOOKED_UP, done(entry()))), UnaryOperator.identity(), (stored, after) -> {
                go("commits", stored.landing(effect()), after.next());
                fault("commits, and loses the reply", stored.landing(effect()), self.withAt(Try.At.FAILED));
            });
            return;
        }
        go("calls", world.landing(effect()), self.withAt(Try.At.RETURN));
        fault(
                "times out",
                world.sending(effect(), Math.min(self.limit(), world.now() + Rules.LATENESS)),
                self.noting(note(Note.Kind.ENDED, null)).withAt(Try.At.FAILED));
        fault("crashes with its call on the way", world.sending(effect(), self.limit()), self.gone());
    }

    private void end(UnaryOperator<Journal> ending) {
        write(self, ending, (stored, after) -> go("ends", stored, self.gone()));
    }

    /** A try that has lost the journal hands over the results of its own calls, and stops. */
    private void write(Try writer, UnaryOperator<Journal> last, BiConsumer<World, Try> written) {
        Journal found = world.journal();
        Journal changed = found == null
                ? null
                : rules.asOwner(found, self.claim(), world.now(), own -> {
                    Journal noted = own;
                    for (Note note : writer.notes()) {
                        noted = note.apply(noted);
                    }
                    return last.apply(noted);
                });
        if (changed != null) {
            written.accept(world.storing(changed), writer.withView(changed).withNotes(List.of()));
            return;
        }
        for (Note note : writer.notes()) {
            if (found != null && note.kind() == Note.Kind.RETURNED) {
                found = requireNonNullElse(StepMoves.supplied(found, note.entry()), found);
            }
        }
        go("has lost the journal", world.withJournal(found), self.gone());
    }

    private StepRules step() {
        return steps.get(Math.min(self.step(), steps.size() - 1));
    }

    private StepEntry entry() {
        return self.view().entry(step().name());
    }

    private StepEntry done(StepEntry entry) {
        return entry.done(Answer.NULL, world.now());
    }

    private Effect effect() {
        return new Effect(step().name(), self.view().derivedKey(step().name()), self.id());
    }

    private Note note(Note.Kind kind, @Nullable StepEntry entry) {
        return new Note(kind, step(), entry, world.now());
    }

    private void go(String what, World changed, Try after) {
        next.accept("try " + self.id() + " at " + step().name() + " " + what, changed.with(after));
    }

    private void fault(String what, World changed, Try after) {
        if (world.faults() > 0) {
            go(what, changed.faulty(), after);
        }
    }
}
