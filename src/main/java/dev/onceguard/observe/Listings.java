package dev.onceguard.observe;

import dev.onceguard.record.Journal;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.store.Found;
import dev.onceguard.record.store.Settlements;
import dev.onceguard.run.Doubts;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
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
public final class Listings {
    // At this many, one step of a scan takes Redis a few milliseconds.
    static final int LARGEST_PAGE = 1000;

    private final Doubts doubts;
    private final Settlements journals;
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
            RecordView.Page step = doubts.scan(cursor, count);
            scanned += count;
            step.records().stream()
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
            RecordView record,
            Predicate<Map<String, Object>> wanted,
            List<Map<String, Object>> inDoubt,
            List<Map<String, Object>> unfinished) {
        if (record.run() != null) {
            Stream.of(Descriptions.of(record)).filter(wanted).forEach(inDoubt::add);
            return;
        }
        Found found = journals.find(record.id());
        Journal journal = found.journal();
        if (!found.slot().isUnsettled() || (journal == null && !found.isUnreadable())) {
            // It has moved on since the scan.
            return;
        }
        Map<String, Object> operation = Descriptions.of(found);
        boolean doubted =
                journal != null && (Settling.isInDoubt(journal, found.now()) || journal.phase() == Journal.Phase.LATE);
        Stream.of(operation).filter(wanted).forEach((doubted ? inDoubt : unfinished)::add);
        if (journal != null && journal.phase() != Journal.Phase.LATE) {
            journal.effects().stream()
                    .filter(entry -> Settling.isUnsettled(journal, entry))
                    .map(entry -> Descriptions.of(found, operation, entry))
                    .filter(wanted)
                    .forEach(inDoubt::add);
        }
    }

    /** The record of a key or a token, or null if it has none. */
    @Nullable
    RecordView record(String type, String caller, String key) {
        RecordView record = doubts.find(RecordId.ofKey(type, caller, key));
        return record == null && RecordId.isTokenOf(type, key) ? doubts.find(RecordId.ofToken(key)) : record;
    }

    /** One operation, or one step of it. Null if there is no such record. */
    @Nullable
    Map<String, Object> find(String type, String caller, String key, @Nullable String step) {
        RecordView record = record(type, caller, key);
        Found found = record == null || record.state() != null ? null : journals.find(record.id());
        if (step == null) {
            return found != null ? Descriptions.of(found) : record == null ? null : describe(record, type);
        }
        Journal journal = found == null ? null : found.journal();
        StepEntry entry = journal == null ? null : journal.entry(step);
        if (found != null && entry != null) {
            return Descriptions.of(found, Descriptions.of(found), entry);
        }
        // Version 0.2.0 gave each step a record of its own. What bars that name is no record of the step.
        RecordView old = doubts.find(RecordId.ofStep(type, caller, key, step));
        return old == null || old.state() == null ? null : describe(old, type);
    }

    private Map<String, Object> describe(RecordView record, String type) {
        Map<String, Object> shown = Descriptions.of(record);
        if (record.state() == RecordState.DONE) {
            long expiry = System.currentTimeMillis() + record.lifeLeft();
            shown.put("expiresAt", Descriptions.time(expiry));
            KnownTypes.Retentions kept = known.retentionsOf(type);
            if (kept.shortest().equals(kept.longest())) {
                shown.put("endedAt", Descriptions.time(expiry - kept.longest().toMillis()));
            }
        }
        return shown;
    }

    /** The unsettled record of a token that this try owns. */
    @Nullable
    RecordId search(UUID owner) {
        for (String cursor = ""; cursor != null; ) {
            RecordView.Page page = doubts.scan(cursor, LARGEST_PAGE);
            for (RecordView record : page.records()) {
                if (owner.equals(record.owner())) {
                    return record.id();
                }
            }
            cursor = page.next();
        }
        return null;
    }
}
