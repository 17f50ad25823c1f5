package dev.onceguard.store;

import dev.onceguard.record.Claim;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** A store whose calls wait for their replies, through the one time-out. */
public final class BlockingStore implements AutoCloseable {
    private final Store store;
    private final TimedStore timed;

    public BlockingStore(Store store) {
        this.store = store;
        this.timed = new TimedStore(store, Duration.ofSeconds(10));
    }

    public void issue(RecordId token, String value, Duration timeToLive) {
        timed.await(target -> target.issue(token, value, timeToLive));
    }

    public ClaimResult claim(Claim claim) {
        return timed.await(target -> target.claim(claim));
    }

    public boolean renew(Claim claim) {
        return timed.await(target -> target.renew(claim));
    }

    public boolean complete(Claim claim, Answer answer) {
        return timed.await(target -> target.complete(claim, answer));
    }

    public boolean doubt(Claim claim) {
        return timed.await(target -> target.doubt(claim));
    }

    public void release(RecordId id, UUID owner) {
        release(id, owner, Duration.ZERO);
    }

    public void release(RecordId id, UUID owner, Duration leastTokenLife) {
        timed.await(target -> target.release(id, owner, Store.MARKER_LIFE, leastTokenLife));
    }

    public RecordView find(RecordId id) {
        return timed.await(target -> target.find(id)).orElse(null);
    }

    public Slot read(RecordId id) {
        return timed.await(target -> target.read(id));
    }

    public boolean swap(RecordId id, Slot seen, Slot next) {
        return timed.await(target -> target.swap(id, seen, next));
    }

    public List<RecordId> due(RecordId... except) {
        return timed.await(target -> target.due(10, Set.of(except)));
    }

    /** Scans until it has about that many. */
    public RecordView.Page list(String cursor, int limit) {
        Map<RecordId, RecordView> found = new LinkedHashMap<>();
        RecordView.Page step = new RecordView.Page(List.of(), cursor);
        while (step.next() != null && found.size() < limit) {
            String next = step.next();
            step = timed.await(target -> target.scan(next, limit));
            step.records().forEach(record -> found.putIfAbsent(record.id(), record));
        }
        return new RecordView.Page(List.copyOf(found.values()), step.next(), step.partial());
    }

    public boolean resolve(RecordId id, UUID owner, boolean rerun) {
        return resolve(id, owner, rerun ? null : Answer.NONE);
    }

    public boolean resolve(RecordId id, UUID owner, Answer answer) {
        return timed.await(target -> target.resolve(id, owner, answer));
    }

    public Map<String, String> describe() {
        return timed.await(Store::describe);
    }

    @Override
    public void close() {
        timed.close();
        store.close();
    }
}
