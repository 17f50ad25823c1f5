package dev.onceguard.store;

import dev.onceguard.record.Keyring;
import dev.onceguard.record.Records;
import dev.onceguard.record.Stories;
import dev.onceguard.record.legacy.Legacy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** A store whose calls wait for their replies, through the one time-out. */
public final class BlockingStore implements AutoCloseable {
    final TimedStore timed;
    final Backlog backlog = new Backlog();
    final Records records;
    final Stories stories;

    private final Store store;

    public BlockingStore(Store store) {
        Keyring keys = new Keyring(List.of());
        this.store = store;
        this.timed = new TimedStore(store, Duration.ofSeconds(10));
        this.stories = new Stories(timed, backlog, keys, Duration.ofHours(1));
        this.records = new Records(timed, backlog, keys, new Legacy(keys), stories, Duration.ofHours(1));
    }

    public Slot read(RecordId id) {
        return read(id, Store.WHOLE);
    }

    public Slot read(RecordId id, int room) {
        return timed.await(target -> target.read(id, room));
    }

    public Slot swap(RecordId id, Slot seen, Slot next) {
        return swap(id, seen, next, Store.WHOLE);
    }

    public Slot swap(RecordId id, Slot seen, Slot next, int room) {
        return timed.await(target -> target.swap(id, seen, next, room));
    }

    public List<Store.Due> due(long from, int count) {
        return timed.await(target -> target.due(from, count));
    }

    /** Each step of a whole scan. */
    public List<Store.Scan<Store.Named>> scan(int count) {
        return Stream.iterate(
                        scan("", count),
                        Objects::nonNull,
                        step -> step.next() == null ? null : scan(step.next(), count))
                .toList();
    }

    private Store.Scan<Store.Named> scan(String cursor, int count) {
        return timed.await(target -> target.scan(cursor, count));
    }

    /** The opaque names of all that a scan finds. */
    public List<String> open() {
        return scan(1000).stream()
                .flatMap(step -> step.found().stream())
                .map(named -> named.id().opaque())
                .distinct()
                .toList();
    }

    public Map<String, String> describe() {
        return timed.await(Store::describe);
    }

    @Override
    public void close() {
        backlog.close();
        timed.close();
        store.close();
    }
}
