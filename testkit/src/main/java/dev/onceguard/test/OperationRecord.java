package dev.onceguard.test;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.Operations.State;
import dev.onceguard.record.Cancelling;
import dev.onceguard.record.Found;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.TimedStore;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import org.springframework.util.Assert;

/** One operation's record, as a test looks at it and lets time pass for it alone. */
record OperationRecord(TimedStore store, JournalStore journals, RecordId id) {
    Slot slot() {
        return store.await(target -> target.read(id));
    }

    private Found find() {
        return Stages.await(journals.read(id));
    }

    /** A key that was freed counts as undone. */
    State state() {
        Found found = find();
        Journal journal = found.journal();
        if (journal != null) {
            return Cancelling.state(journal, found.now());
        }
        return found.slot() instanceof Slot.Done
                ? State.DONE
                : found.slot() instanceof Slot.Owned ? State.IN_DOUBT : State.UNDONE;
    }

    boolean isUnderWay() {
        return !Set.of(State.DONE, State.UNDONE, State.CANCELLED).contains(state());
    }

    Optional<String> failure() {
        return Optional.ofNullable(find().journal()).map(Journal::failure).filter(name -> !name.isEmpty());
    }

    /** A result is written a few milliseconds after its step has returned. */
    void awaitResultOf(String step) {
        long start = System.nanoTime();
        while (Optional.ofNullable(find().journal())
                .map(journal -> journal.entry(step))
                .filter(entry -> entry.state() == StepEntry.State.DONE)
                .isEmpty()) {
            Assert.state(System.nanoTime() - start < SECONDS.toNanos(30), "The store did not record a step");
            LockSupport.parkNanos(MILLISECONDS.toNanos(2));
        }
    }

    void passDeadline() {
        Found found = find();
        pass(requireNonNull(requireNonNull(found.journal()).plan()).deadline() - found.now());
    }

    /** Until the background would make it, and no sooner than a client would that has made so many. */
    void passUntilNextTry(int tries) {
        Slot slot = slot();
        long lease = slot instanceof Slot.Versioned journal ? journal.lease() : ((Slot.Owned) slot).lease();
        long due = slot instanceof Slot.Versioned journal && journal.isScheduled() ? journal.dueIn() : 0;
        pass(Math.max(due, Math.max(0, lease) + (1000L << Math.min(tries, 8))));
    }

    void pass(long millis) {
        long time = Math.max(0, millis);
        replace(seen -> seen instanceof Slot.Versioned journal
                ? journal.withAge(journal.age() + time)
                        .withLease(journal.lease() - time)
                        .withVersion(journal.version() + 1)
                : seen instanceof Slot.Owned run ? run.withLease(run.lease() - time) : seen);
    }

    void replace(UnaryOperator<Slot> change) {
        Slot seen = slot();
        Assert.state(
                store.await(target -> target.swap(id, seen, change.apply(seen))),
                "Another try is running the operation under test");
    }
}
