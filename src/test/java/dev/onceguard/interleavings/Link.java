package dev.onceguard.interleavings;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** One instance's way to the store. While it is cut, a call is refused, lost or late, or only its reply is lost. */
@RequiredArgsConstructor
final class Link implements Store {
    private static final int TIMEOUT = 1000;

    private final String name;
    private final History history;
    private final Scheduler scheduler;
    private final BiFunction<RecordId, Slot, String> describer;
    private long cutUntil;

    /** Nothing that its instance does reaches anyone any more. */
    boolean dead;

    void cut(long time) {
        cutUntil = Math.max(cutUntil, scheduler.now() + time);
        scheduler.note(name + "'s link is cut until " + cutUntil);
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id, int room) {
        // The survey for steps of 0.2.0 runs on the scheduler's own thread, which cannot wait.
        return id.isPage() ? history.rows.read(id, room) : send(() -> "read", () -> history.rows.read(id, room).join());
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A store gives back the very slot that it has written.
    public CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room) {
        long sentAt = scheduler.now();
        Supplier<String> what = () -> "write of " + describer.apply(id, next);
        return send(what, () -> {
            Slot held = history.rows.swap(id, seen, next, room).join();
            String late = scheduler.now() - sentAt > TIMEOUT ? " late, from " + sentAt : "";
            scheduler.note(name + "'s " + what.get() + (held == next ? " lands" : " loses") + late);
            return held;
        });
    }

    private CompletableFuture<Slot> send(Supplier<String> what, Supplier<Slot> call) {
        if (dead) {
            return CompletableFuture.failedFuture(new StoreException("The instance is dead", false));
        }
        if (history.goesWrong()) {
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
        int fate = scheduler.upTo(4);
        scheduler.note(name + "'s " + what.get() + List.of(" is refused", " is lost", " gets no reply", " is held up", " is held up").get(fate));
        if (fate >= 2) {
            scheduler.after(fate == 2 ? latency() : TIMEOUT + scheduler.upTo(8000), call::get);
        }
        scheduler.after(fate == 0 ? 1 : TIMEOUT, () -> reply.completeExceptionally(new StoreException("The link is cut", fate != 0)));
        return reply;
    }

    private int latency() {
        return 1 + scheduler.upTo(scheduler.chance(10) ? TIMEOUT / 2 - 2 : 10);
    }

    @Override
    public CompletableFuture<Scan<Named>> scan(String cursor, int count) {
        return history.rows.scan(cursor, count);
    }

    @Override
    public CompletableFuture<List<Due>> due(long from, int count) {
        return history.rows.due(from, count);
    }

    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return history.rows.describe();
    }

    @Override
    public void close() {}
}
