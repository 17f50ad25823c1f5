package dev.onceguard.interleavings;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.core.journal.Journal;
import dev.onceguard.core.journal.Ownership;
import dev.onceguard.core.journal.StepEntry;
import dev.onceguard.core.journal.StepMoves;
import dev.onceguard.core.journal.StepRules;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** All that one try can do next. It only strings the real transitions together, in the order that the guard does. */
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
                end(journal -> Ownership.completed(
                        journal, Answer.NULL, 200, Set.of(Rules.RESERVE, Rules.CHARGE, Rules.SAVE), world.now()));
            case FAILED -> end(journal -> Ownership.released(journal, world.now()));
            case GONE -> {}
        }
        if (!self.notes().isEmpty()) {
            write(self, UnaryOperator.identity(), (stored, after) -> go("writes its notes", stored, after));
        }
        if (self.view() != null) {
            fault("crashes", world, self.gone());
        }
    }

    private void claim() {
        if (self.id() > 0 && world.tries().get(self.id() - 1).at() == Try.At.WAITING) {
            return;
        }
        Claim claim = self.claim();
        Journal held = world.journal() == null
                ? Ownership.opened(Transitions.opened(claim), claim, claim.retention(), world.now())
                : Ownership.bid(world.journal(), claim, world.now()).next();
        if (held != null) {
            go("claims", world.storing(held), self.withView(held).withAt(Try.At.STEP));
            fault(
                    "claims, and loses the reply",
                    world.storing(held),
                    self.withView(held).withAt(Try.At.FAILED));
        }
    }

    private void reach() {
        if (self.step() == steps.size()) {
            go("has its receipt", world, self.withAt(Try.At.SUCCEEDED));
            return;
        }
        switch (step().course(self.view(), world.now())) {
            case REPLAY -> go("replays", world, self.next());
            case HOLD -> go("is held", world, self.withAt(Try.At.FAILED));
            case CALL -> go("reaches", world, self.withBefore(entry()).withAt(Try.At.BEGIN));
            case LOOK_UP ->
                go(
                        "looks up",
                        world,
                        world.has(effect().key())
                                ? self.noting(note(
                                                Note.Kind.LOOKED_UP, done(entry().withCaller(Slot.Versioned.NOBODY))))
                                        .next()
                                : self.withBefore(entry())
                                        .withAt(
                                                step().tooEarlyBy(entry(), world.now()) > 0
                                                        ? Try.At.FAILED
                                                        : Try.At.BEGIN));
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
        fault(
                "is declined",
                world,
                self.noting(note(Note.Kind.DECLINED, self.before())).withAt(Try.At.FAILED));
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
