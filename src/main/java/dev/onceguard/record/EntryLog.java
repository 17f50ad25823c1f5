package dev.onceguard.record;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entries of a journal. The older ones are on pages that never change, so an entry is replaced by a later one of its name.
 *
 * @param pages oldest first
 * @param recent those that the journal's own record holds
 */
public record EntryLog(List<Page> pages, Map<String, StepEntry> recent) {
    public static final EntryLog EMPTY = new EntryLog(List.of(), Map.of());

    public record Page(UUID id, Map<String, StepEntry> entries) {}

    public @Nullable StepEntry find(String name) {
        StepEntry entry = recent.get(name);
        for (int page = pages.size() - 1; entry == null && page >= 0; page--) {
            entry = pages.get(page).entries().get(name);
        }
        return entry;
    }

    public EntryLog with(StepEntry entry) {
        Map<String, StepEntry> all = new LinkedHashMap<>(recent);
        all.put(entry.name(), entry);
        return new EntryLog(pages, all);
    }

    /** Moves the recent entries to a new page. */
    public EntryLog turned(UUID page) {
        return new EntryLog(
                Stream.concat(pages.stream(), Stream.of(new Page(page, recent))).toList(), Map.of());
    }

    /** In the order in which their steps first began. */
    public List<StepEntry> all() {
        Map<String, StepEntry> all = new LinkedHashMap<>();
        pages.forEach(page -> all.putAll(page.entries()));
        all.putAll(recent);
        return List.copyOf(all.values());
    }
}
