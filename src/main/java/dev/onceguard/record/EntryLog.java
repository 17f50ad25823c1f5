package dev.onceguard.record;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/**
 * The entries of an operation's steps. The older ones are on pages that never change, so an entry is replaced by a later one of
 * its name.
 *
 * @param pages oldest first
 * @param paged what is on them, oldest first. Each map is larger than the next, so that there are few however many the pages
 * @param recent those that the record itself holds
 */
public record EntryLog(List<UUID> pages, List<Map<String, StepEntry>> paged, Map<String, StepEntry> recent) {
    public static final EntryLog EMPTY = of(List.of(), Map.of());

    /** As a record or a page holds it, with none of its pages read. */
    static EntryLog of(List<UUID> pages, Map<String, StepEntry> recent) {
        return new EntryLog(pages, List.of(), recent);
    }

    boolean isEmpty() {
        return recent.isEmpty() && pages.isEmpty();
    }

    @Nullable
    UUID lastPage() {
        return CollectionUtils.lastElement(pages);
    }

    @Nullable
    StepEntry find(String name) {
        StepEntry entry = recent.get(name);
        for (int i = paged.size() - 1; entry == null && i >= 0; i--) {
            entry = paged.get(i).get(name);
        }
        return entry;
    }

    public EntryLog with(StepEntry entry) {
        Map<String, StepEntry> next = new LinkedHashMap<>(recent);
        next.put(entry.name(), entry);
        return new EntryLog(pages, paged, next);
    }

    /** Moves the recent entries to a new page, and makes these the recent ones. */
    EntryLog turned(UUID page, Map<String, StepEntry> next) {
        List<Map<String, StepEntry>> maps = new ArrayList<>(paged);
        Map<String, StepEntry> last = recent;
        while (!maps.isEmpty() && maps.get(maps.size() - 1).size() <= last.size()) {
            last = joined(List.of(maps.remove(maps.size() - 1), last));
        }
        maps.add(last);
        return new EntryLog(Stream.concat(pages.stream(), Stream.of(page)).toList(), maps, next);
    }

    /** In the order in which their steps first began. */
    public List<StepEntry> all() {
        if (paged.isEmpty()) {
            return List.copyOf(recent.values());
        }
        Map<String, StepEntry> all = joined(paged);
        all.putAll(recent);
        return List.copyOf(all.values());
    }

    private static Map<String, StepEntry> joined(List<Map<String, StepEntry>> maps) {
        Map<String, StepEntry> all = new LinkedHashMap<>();
        maps.forEach(all::putAll);
        return all;
    }
}
