package dev.onceguard.test;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.Operations.State;
import dev.onceguard.engine.Engine;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** One operation's record, as a test looks at it and lets time pass for it alone. */
record WatchedRecord(Engine engine, RecordId id) {
    /** What the store held at one moment. The pages come before the record that refers to them. */
    record Snapshot(Map<RecordId, Slot> rows, boolean hasSteps) {}

    private Found find() {
        return engine.settlements.find(id);
    }

    /** A key that was freed counts as undone. */
    State state() {
        Found found = find();
        return found.state().toldOf(found.record());
    }

    boolean isUnderWay() {
        return !Set.of(State.DONE, State.UNDONE, State.CANCELLED).contains(state());
    }

    boolean isListed() {
        return find().state().isListed;
    }

    OperationRecord record() {
        return find().record();
    }

    Optional<String> failure() {
        return Optional.of(record().failure()).filter(name -> !name.isEmpty());
    }

    /** A result is written a few milliseconds after its step has returned. */
    void awaitResultOf(String step) {
        long start = System.nanoTime();
        while (Optional.ofNullable(record().entry(step))
                .filter(entry -> entry.state() == StepEntry.State.DONE)
                .isEmpty()) {
            Assert.state(System.nanoTime() - start < SECONDS.toNanos(30), "The store did not record a step");
            LockSupport.parkNanos(MILLISECONDS.toNanos(2));
        }
    }

    /** It has none until its first step is stored. No other time passes, so a lookup's lag still counts. */
    void passDeadline() {
        Stages.await(engine.records.change(Edit.of(id), found -> {
            OperationRecord.Plan plan = found.record().plan();
            return plan == null ? null : found.record().withPlan(plan.withDeadline(found.now()));
        }));
    }

    /** Until the background would make it, and no sooner than a client would that has made so many. */
    void passUntilNextTry(int tries) {
        if (read(id) instanceof Slot.Row row) {
            long backOff = Math.max(0, row.lease()) + (1000L << Math.min(tries, 8));
            pass(Math.max(row.isScheduled() ? row.dueIn() : 0, backOff));
        }
    }

    void pass(long millis) {
        long time = Math.max(0, millis);
        if (read(id) instanceof Slot.Row row) {
            swap(
                    id,
                    row,
                    row.withAge(row.age() + time).withLease(row.lease() - time).withVersion(row.version() + 1));
        }
    }

    /** With its pages, since a try that ends the operation removes them. */
    Snapshot snapshot() {
        Found found = find();
        Map<RecordId, Slot> rows = new LinkedHashMap<>();
        Stream.concat(
                        found.record().entries().all().stream().map(StepEntry::result),
                        Stream.ofNullable(found.record().plan()).map(plan -> plan.arguments()))
                .flatMap(payload -> Stream.ofNullable(payload.page()))
                .map(RecordId::ofPage)
                .forEach(page -> rows.put(page, read(page)));
        found.record().entries().pages().stream().map(RecordId::ofPage).forEach(page -> rows.put(page, read(page)));
        rows.put(id, found.slot());
        return new Snapshot(rows, found.record().hasSteps());
    }

    void restore(Snapshot snapshot) {
        snapshot.rows().forEach((row, slot) -> swap(row, read(row), slot));
    }

    private Slot read(RecordId row) {
        return engine.store.await(store -> store.read(row, Store.WHOLE));
    }

    private void swap(RecordId row, Slot seen, Slot next) {
        Assert.state(
                engine.store.await(store -> store.swap(row, seen, next, 0)).isStill(next),
                "Another try is running the operation under test");
    }
}
