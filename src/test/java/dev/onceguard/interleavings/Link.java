package dev.onceguard.interleavings;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** One instance's way to the store. While it is cut, a call is refused, lost or late, or only its reply is lost. */
@RequiredArgsConstructor
final class Link implements Store {
    private enum Fate {
        REFUSED,
        LOST,
        UNANSWERED,
        LATE
    }

    private static final int TIMEOUT = 1000;

    private final Instance at;
    private final Scheduler scheduler;
    private final Store rows;
    private long cutUntil;

    /** It is the same throughout a cut, or some renewal would get through and no lease would lapse. */
    private Fate fate = Fate.LOST;

    /** Nothing that its instance does reaches anyone any more. */
    boolean dead;

    void cut(long time) {
        fate = Fate.values()[scheduler.upTo(3)];
        cutUntil = Math.max(cutUntil, scheduler.now() + time);
        scheduler.note(at.name + "'s link is cut until " + cutUntil);
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id, int room) {
        // The survey for steps of 0.2.0 runs on the scheduler's own thread, which cannot wait.
        return id.isPage()
                ? rows.read(id, room)
                : send(() -> "read", () -> rows.read(id, room).join());
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A store gives back the very slot that it has written.
    public CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room) {
        long sentAt = scheduler.now();
        Supplier<String> what = () -> "write of " + (id.isStory() ? "a story" : at.describe(id, next));
        return send(what, () -> {
            Slot held = rows.swap(id, seen, next, room).join();
            String late = scheduler.now() - sentAt > TIMEOUT ? " late, from " + sentAt : "";
            scheduler.note(at.name + "'s " + what.get() + (held == next ? " lands" : " loses") + late);
            return held;
        });
    }

    private CompletableFuture<Slot> send(Supplier<String> what, Supplier<Slot> call) {
        if (dead) {
            return CompletableFuture.failedFuture(new StoreException("The instance is dead", false));
        }
        if (scheduler.now() >= cutUntil && at.suffers(Instance.Fault.CUT_LINK)) {
            cut(scheduler.chance(50) ? 1 : scheduler.upTo(8000));
        }
        CompletableFuture<Slot> reply = new CompletableFuture<>();
        if (scheduler.now() >= cutUntil) {
            scheduler.after(latency(), () -> {
                Slot held = call.get();
                scheduler.after(latency(), () -> reply.complete(held));
            });
            return reply;
        }
        scheduler.note(at.name + "'s " + what.get() + " is " + fate);
        if (fate == Fate.UNANSWERED || fate == Fate.LATE) {
            scheduler.after(
                    fate == Fate.UNANSWERED ? latency() : TIMEOUT + scheduler.upTo(8000),
                    () -> requireNonNull(call.get()));
        }
        boolean sent = fate != Fate.REFUSED;
        scheduler.after(
                sent ? TIMEOUT : 1, () -> reply.completeExceptionally(new StoreException("The link is cut", sent)));
        return reply;
    }

    private int latency() {
        return 1 + scheduler.upTo(scheduler.chance(10) ? TIMEOUT / 2 - 2 : 10);
    }

    @Override
    public CompletableFuture<Scan<Named>> scan(String cursor, int count) {
        return rows.scan(cursor, count);
    }

    @Override
    public CompletableFuture<Scan<Named>> stories(String cursor, int count) {
        return rows.stories(cursor, count);
    }

    @Override
    public CompletableFuture<List<Due>> due(long from, int count) {
        return rows.due(from, count);
    }

    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return rows.describe();
    }

    @Override
    public void close() {}
}
