package dev.onceguard.record;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.store.Backlog;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The rows that hold the stories of a key, one for each key. They stand apart from its record, which expires sooner. */
@CommonsLog
public final class Stories {
    private static final int MOST_OF_A_KEY = 10;
    private static final int MOST_TRIES = 20;

    private final TimedStore store;
    private final Backlog backlog;
    private final Envelopes envelopes;
    private final long life;

    public Stories(TimedStore store, Backlog backlog, Keyring keys, Duration life) {
        this.store = store;
        this.backlog = backlog;
        this.envelopes = new Envelopes(keys);
        this.life = life.toMillis();
    }

    /** It follows the write that has ended the operation, so that it is never untrue. The stage never fails. */
    CompletableFuture<?> tell(Story story) {
        RecordId id = story.last().submission().id().story();
        return backlog.send(id, () -> add(id, story, Slot.EMPTY, MOST_TRIES));
    }

    @SuppressWarnings("ReferenceEquality") // A store gives back the very slot that it has written.
    private CompletableFuture<Boolean> add(RecordId id, Story story, Slot seen, int triesLeft) {
        List<Story> earlier = open(id, seen);
        if (earlier == null) {
            log.warn("A story is not kept, because this instance cannot read the earlier ones of its key");
        }
        if (earlier == null || earlier.stream().anyMatch(story::isSameAs)) {
            return completedFuture(true);
        }
        if (triesLeft == 0) {
            return failedFuture(new StoreException("A row of stories kept changing", true));
        }
        byte[] content = Bytes.of(out -> {
            for (Story kept : earlier.subList(Math.max(0, earlier.size() + 1 - MOST_OF_A_KEY), earlier.size())) {
                kept.write(out);
            }
            story.write(out);
        });
        Slot next = Slot.Row.ofFinal(ThreadLocalRandom.current().nextLong(), life, envelopes.wrap(id.name(), content));
        return store.serve(target -> target.swap(id, seen, next, Store.WHOLE))
                .thenCompose(held -> held == next ? completedFuture(true) : add(id, story, held, triesLeft - 1));
    }

    /** Oldest first. Returns null if the row is damaged, or sealed with a key that this instance lacks. */
    private @Nullable List<Story> open(RecordId id, Slot slot) {
        if (!(slot instanceof Slot.Row row)) {
            return slot instanceof Slot.Empty ? List.of() : null;
        }
        return Bytes.unlessDamaged(() -> {
            ByteBuffer in = envelopes.open(id.name(), row.body());
            if (in == null) {
                return null;
            }
            List<Story> stories = new ArrayList<>();
            while (in.hasRemaining()) {
                stories.add(Story.read(in));
            }
            stories.removeIf(story -> story.endedAt() + life < System.currentTimeMillis());
            return stories;
        });
    }

    // These block.

    /** Those of one record, oldest first. */
    public List<Story> of(RecordId record) {
        RecordId id = record.story();
        List<Story> stories = open(id, store.await(target -> target.read(id, Store.WHOLE)));
        return stories == null ? List.of() : stories;
    }

    /** Looks at about so many rows. */
    public Store.Scan<Story> scan(String cursor, int count) {
        Store.Scan<Store.Named> step = store.await(target -> target.stories(cursor, count));
        List<List<Story>> opened = step.found().stream()
                .map(row -> open(row.id(), row.slot()))
                .filter(Objects::nonNull)
                .toList();
        return new Store.Scan<>(
                opened.stream().flatMap(List::stream).toList(),
                step.next(),
                opened.size() < step.found().size()
                        ? "Some stories are damaged, or sealed with a key that this instance lacks"
                        : step.partial());
    }

    /** Returns false if that record has none. */
    public boolean erase(RecordId record) {
        RecordId id = record.story();
        Slot first = store.await(target -> target.read(id, Store.WHOLE));
        for (Slot held = first; !(held instanceof Slot.Empty); ) {
            Slot seen = held;
            held = store.await(target -> target.swap(id, seen, Slot.EMPTY, Store.WHOLE));
        }
        return !(first instanceof Slot.Empty);
    }
}
