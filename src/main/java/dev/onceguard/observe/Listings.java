package dev.onceguard.observe;

import dev.onceguard.engine.Settlements;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Finds what an operator asks for. */
@RequiredArgsConstructor
final class Listings {
    // At this many, one step of a scan takes Redis a few milliseconds.
    static final int LARGEST_PAGE = 1000;

    private final Settlements records;
    private final KnownTypes known;

    /** Entries of both lists, and how far the scan has come. */
    record Page(
            List<Map<String, Object>> inDoubt,
            List<Map<String, Object>> unfinished,
            @Nullable String next,
            @Nullable String partial,
            long scanned) {
        /** Leaves out the entries that are single steps of an operation. */
        Stream<Map<String, Object>> operations() {
            return Stream.concat(inDoubt.stream(), unfinished.stream())
                    .filter(entry -> !(entry.containsKey("step") && entry.containsKey("steps")));
        }
    }

    /** It ends once it has about that many entries, or has taken that long. Its steps grow, so that it does not crawl through a large store. */
    Page page(String cursor, int limit, Duration patience, Predicate<Map<String, Object>> wanted) {
        Assert.isTrue(limit >= 1 && limit <= LARGEST_PAGE, "limit must be from 1 to " + LARGEST_PAGE);
        Assert.isTrue(cursor.matches("[\\w-]{0,1000}"), "cursor must be the next of an earlier page");
        long start = System.nanoTime();
        List<Map<String, Object>> inDoubt = new ArrayList<>();
        List<Map<String, Object>> unfinished = new ArrayList<>();
        Set<RecordId> seen = new HashSet<>();
        long scanned = 0;
        for (int count = limit; ; count = Math.min(2 * count, LARGEST_PAGE)) {
            Store.Scan<Found> step = records.scan(cursor, count);
            scanned += count;
            step.found().stream()
                    .filter(record -> seen.add(record.id()))
                    .forEach(record -> sort(record, wanted, inDoubt, unfinished));
            if (step.next() == null
                    || inDoubt.size() + unfinished.size() >= limit
                    || patience.compareTo(Duration.ofNanos(System.nanoTime() - start)) <= 0) {
                return new Page(oldestFirst(inDoubt), oldestFirst(unfinished), step.next(), step.partial(), scanned);
            }
            cursor = step.next();
        }
    }

    private static List<Map<String, Object>> oldestFirst(List<Map<String, Object>> entries) {
        return entries.stream()
                .sorted(Comparator.comparing(
                        entry -> entry.get("startedAt") instanceof String time ? Instant.parse(time) : Instant.MIN))
                .toList();
    }

    private void sort(
            Found found,
            Predicate<Map<String, Object>> wanted,
            List<Map<String, Object>> inDoubt,
            List<Map<String, Object>> unfinished) {
        OperationRecord record = found.record();
        Map<String, Object> operation = Descriptions.of(found);
        boolean late = found.state() == RecordState.LATE;
        Stream.of(operation).filter(wanted).forEach((late || found.state().isInDoubt() ? inDoubt : unfinished)::add);
        record.effects().stream()
                .filter(entry -> !late && Settling.isUnsettled(record, entry))
                .map(entry -> Descriptions.of(found, operation, entry))
                .filter(wanted)
                .forEach(inDoubt::add);
    }

    /** The record of a key or a token, or null if it has none. */
    @Nullable
    Found record(String type, String caller, String key) {
        Found found = record(RecordId.ofKey(type, caller, key));
        return found == null && RecordId.isTokenOf(type, key) ? record(RecordId.ofToken(key)) : found;
    }

    private @Nullable Found record(RecordId id) {
        Found found = records.find(id);
        return found.state() == RecordState.FREE ? null : found;
    }

    /** One operation, or one step of it. Null if there is no such record. */
    @Nullable
    Map<String, Object> find(String type, String caller, String key, @Nullable String step) {
        Found found = record(type, caller, key);
        StepEntry entry = found == null || step == null
                ? null
                : found.record().steps().stream()
                        .filter(each -> each.name().equals(step))
                        .findAny()
                        .orElse(null);
        if (found != null && entry != null) {
            return Descriptions.of(found, Descriptions.of(found), entry);
        }
        // Version 0.2.0 gave each step a record of its own.
        Found own = step == null ? found : record(RecordId.ofStep(type, caller, key, step));
        return own == null ? null : describe(own, type);
    }

    private Map<String, Object> describe(Found found, String type) {
        Map<String, Object> shown = Descriptions.of(found);
        KnownTypes.Retentions kept = known.retentionsOf(type);
        if (found.state() == RecordState.DONE
                && kept.shortest().equals(kept.longest())
                && shown.get("expiresAt") instanceof String expiry) {
            shown.put("endedAt", Instant.parse(expiry).minus(kept.longest()).toString());
        }
        return shown;
    }

    /** The unsettled record of a token that this try owns. */
    @Nullable
    RecordId search(UUID owner) {
        for (String cursor = ""; cursor != null; ) {
            Store.Scan<Found> page = records.scan(cursor, LARGEST_PAGE);
            for (Found found : page.found()) {
                if (owner.equals(found.record().owner())) {
                    return found.id();
                }
            }
            cursor = page.next();
        }
        return null;
    }
}
