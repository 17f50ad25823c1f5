package dev.onceguard.observe;

import static java.util.stream.Collectors.toCollection;

import dev.onceguard.engine.Settlements;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Stories;
import dev.onceguard.record.Story;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;

/** Finds what an operator asks for. */
@RequiredArgsConstructor
final class Listings {
    // At this many, one step of a scan takes Redis a few milliseconds.
    private static final int LARGEST_PAGE = 1000;

    private final Settlements records;
    private final Stories stories;
    private final KnownTypes known;

    /** Where a page begins. It ends once it has about that many entries, or has taken that long. */
    record Window(String cursor, int limit, Duration patience) {
        Window {
            Assert.isTrue(limit >= 1 && limit <= LARGEST_PAGE, "limit must be from 1 to " + LARGEST_PAGE);
            Assert.isTrue(cursor.matches("[\\w-]{0,1000}"), "cursor must be the next of an earlier page");
        }
    }

    /** An entry, and the name of the list that it stands in. */
    private record Placed(String list, Map<String, Object> entry) {}

    /** What is not settled, and what is running too if a part of a name is searched for. */
    Map<String, Object> unsettled(Window window, Criteria criteria) {
        return page(
                window,
                "inDoubt",
                criteria,
                (cursor, count) ->
                        records.scan(cursor, count, found -> found.isListed() || criteria.callerPart() != null),
                Listings::entries);
    }

    Map<String, Object> ended(Window window, Criteria criteria) {
        return page(
                window,
                "ended",
                criteria,
                stories::scan,
                story -> Stream.of(new Placed("ended", Descriptions.of(story))));
    }

    /** It has its first list even if that is empty. Its steps grow, so that it does not crawl through a large store. */
    private static <T> Map<String, Object> page(
            Window window,
            String firstList,
            Criteria criteria,
            BiFunction<String, Integer, Store.Scan<T>> scan,
            Function<T, Stream<Placed>> entries) {
        long start = System.nanoTime();
        // A scan may find a row twice.
        Map<List<@Nullable Object>, Placed> found = new LinkedHashMap<>();
        String cursor = window.cursor();
        long scanned = 0;
        String partial = null;
        for (int count = window.limit(); ; count = Math.min(2 * count, LARGEST_PAGE)) {
            Store.Scan<T> step = scan.apply(cursor, count);
            scanned += count;
            partial = step.partial() == null ? partial : step.partial();
            step.found().stream()
                    .flatMap(entries)
                    .filter(placed -> criteria.test(placed.entry()))
                    .forEach(placed -> found.put(
                            Stream.of("record", "endedAt")
                                    .map(placed.entry()::get)
                                    .toList(),
                            placed));
            cursor = step.next();
            if (cursor == null
                    || found.size() >= window.limit()
                    || System.nanoTime() - start >= window.patience().toNanos()) {
                break;
            }
        }
        Map<String, List<Map<String, Object>>> lists = new LinkedHashMap<>(Map.of(firstList, new ArrayList<>()));
        found.values().stream()
                .sorted(Comparator.comparing(placed ->
                        placed.entry().get("startedAt") instanceof String time ? Instant.parse(time) : Instant.MIN))
                .forEach(placed -> lists.computeIfAbsent(placed.list(), name -> new ArrayList<>())
                        .add(placed.entry()));
        Map<String, Object> page = new LinkedHashMap<>(lists);
        if (cursor != null) {
            page.put("next", cursor);
            page.put("scanned", scanned);
        }
        if (partial != null) {
            page.put("partial", partial);
        }
        return page;
    }

    /** The operation, and each step of it that is not settled. */
    private static Stream<Placed> entries(Found found) {
        OperationRecord record = found.record();
        Map<String, Object> operation = Descriptions.of(found);
        RecordState state = found.state();
        if (state == RecordState.LATE || state == RecordState.RUNNING) {
            return Stream.of(new Placed(
                    state == RecordState.LATE ? "inDoubt" : found.isListed() ? "unfinished" : "running", operation));
        }
        return Stream.concat(
                Stream.of(new Placed(state.isInDoubt() ? "inDoubt" : "unfinished", operation)),
                record.effects().stream()
                        .filter(entry -> Settling.isUnsettled(record, entry))
                        .map(entry -> new Placed("inDoubt", Descriptions.of(found, operation, entry))));
    }

    /** That of a key's record, unless there is none and the text is a token. */
    RecordId name(String type, String caller, String key) {
        RecordId ofKey = RecordId.ofKey(type, caller, key);
        return RecordId.isTokenOf(type, key) && records.find(ofKey).state() == RecordState.FREE
                ? RecordId.ofToken(key)
                : ofKey;
    }

    Map<String, Object> storiesOf(RecordId id) {
        return Map.of("ended", stories.of(id).stream().map(Descriptions::of).toList());
    }

    /** One operation, or one step of it. */
    Map<String, Object> find(String type, String caller, String key, @Nullable String step) {
        Found found = records.find(name(type, caller, key));
        StepEntry entry = step == null ? null : found.record().entry(step);
        if (entry != null && entry.state() != StepEntry.State.REMEMBERED) {
            return Descriptions.of(found, Descriptions.of(found), entry);
        }
        // Version 0.2.0 gave each step a record of its own.
        return describe(step == null ? found : records.find(RecordId.ofStep(type, caller, key, step)), type);
    }

    /** For a record that no key leads to, such as a late result. */
    Map<String, Object> find(String record) {
        Assert.isTrue(RecordId.OPAQUE.matcher(record).matches(), "record must be one that this endpoint listed");
        return describe(records.find(new RecordId(record)), "");
    }

    private Map<String, Object> describe(Found found, String type) {
        if (found.state() == RecordState.FREE) {
            throw Refusal.noRecord();
        }
        Map<String, Object> shown = Descriptions.of(found);
        Instant end = found.state() == RecordState.DONE
                ? endOf(found, type, Instant.parse(String.valueOf(shown.get("expiresAt"))))
                : null;
        if (end != null) {
            shown.put("endedAt", end.toString());
        }
        return shown;
    }

    /** A record that is done keeps no time but its expiry. That is its retention after its end, unless a person has ended it. */
    private @Nullable Instant endOf(Found done, String type, Instant expiry) {
        KnownTypes.Retentions kept = known.retentionsOf(type);
        Instant reckoned = expiry.minus(kept.longest());
        Story last = CollectionUtils.lastElement(stories.of(done.id()));
        if (last != null
                && last.end() == RecordState.DONE
                && last.last().history().acts() > 0) {
            return Instant.ofEpochMilli(last.endedAt());
        }
        return kept.shortest().equals(kept.longest())
                        && reckoned.isBefore(Instant.now().plusSeconds(1))
                ? reckoned
                : null;
    }

    /** What people have done to it, also if it has ended since. */
    List<Map<String, Object>> acts(Found found) {
        Story last = found.state().isListed ? null : CollectionUtils.lastElement(stories.of(found.id()));
        return Descriptions.of((last == null ? found.record() : last.last()).history()).stream()
                .filter(event -> "acted".equals(event.get("event")))
                .toList();
    }

    /** The names of those records that are tokens' and are not settled, by their opaque names. It takes one scan. */
    Map<String, RecordId> names(List<EntryId> ids) {
        Set<String> wanted =
                ids.stream().filter(EntryId::ofToken).map(EntryId::record).collect(toCollection(HashSet::new));
        Map<String, RecordId> names = new HashMap<>();
        for (String cursor = ""; cursor != null && names.size() < wanted.size(); ) {
            Store.Scan<Found> page = records.scan(
                    cursor, LARGEST_PAGE, found -> wanted.contains(found.id().opaque()));
            page.found().forEach(found -> names.put(found.id().opaque(), found.id()));
            cursor = page.next();
        }
        return names;
    }
}
