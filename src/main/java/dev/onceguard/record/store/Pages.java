package dev.onceguard.record.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.EntryLog;
import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.record.Payload;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Bytes;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The records to which a large journal moves its older entries and its large values, so that a step's cost stays flat. */
@RequiredArgsConstructor
final class Pages {
    private static final int MOST_RECENT = 32;
    private static final int LARGEST_INLINE = 1024;

    private final StoreClient store;
    private final Envelopes envelopes;

    /** No try renews its lease, and with that its journal's life, for longer. */
    private final long runTime;

    /** Writes the pages that the journal needs, and returns the journal that refers to them. */
    CompletableFuture<Journal> spill(Journal journal, long now, Swapper swapper) {
        long needed = journal.expiresAt() + runTime;
        // With time to spare, so that a run of tries does not write all pages again for each.
        long until = journal.pagesUntil() < needed ? needed + runTime : journal.pagesUntil();
        Map<UUID, byte[]> added = new LinkedHashMap<>();
        Journal next = spill(journal.withPagesUntil(until), added);
        return inTurn(until == journal.pagesUntil() ? List.of() : of(journal), page -> prolong(page, until - now))
                .thenCompose(prolonged -> inTurn(
                        added.entrySet(),
                        page -> swapper.swap(
                                RecordId.ofPage(page.getKey()),
                                Slot.EMPTY,
                                Slot.Versioned.constant(
                                        until - now,
                                        new Answer(envelopes.seal("page " + page.getKey(), page.getValue()))))))
                .thenApply(written -> next);
    }

    private static Journal spill(Journal journal, Map<UUID, byte[]> added) {
        EntryLog entries = journal.entries();
        for (StepEntry entry : journal.entries().recent().values()) {
            entries = isLarge(entry.result()) ? entries.with(entry.withResult(spill(entry.result(), added))) : entries;
        }
        if (entries.recent().size() > MOST_RECENT) {
            UUID page = UUID.randomUUID();
            added.put(
                    page,
                    JournalFormat.write(new JournalFormat.Part(
                            entries.pages().stream().map(EntryLog.Page::id).toList(), entries.recent())));
            entries = entries.turned(page);
        }
        Journal.Plan plan = journal.plan();
        return journal.toBuilder()
                .entries(entries)
                .answer(spill(journal.answer(), added))
                .plan(plan == null ? null : plan.withArguments(spill(plan.arguments(), added)))
                .build();
    }

    private static Payload spill(Payload payload, Map<UUID, byte[]> added) {
        if (!isLarge(payload)) {
            return payload;
        }
        UUID page = UUID.randomUUID();
        added.put(page, payload.bytes().bytes());
        return new Payload(Answer.NONE, page);
    }

    private static boolean isLarge(Payload payload) {
        return payload.bytes().bytes().length > LARGEST_INLINE;
    }

    private CompletableFuture<?> prolong(UUID page, long life) {
        RecordId id = RecordId.ofPage(page);
        return store.call(target -> target.read(id))
                .thenCompose(found -> found instanceof Slot.Versioned kept && kept.life() < life
                        ? store.call(target -> target.swap(id, kept, kept.withLife(life)))
                        : completedFuture(false));
    }

    /** Gives the journal with all of its entries, or nothing if a page is missing or cannot be read. */
    CompletableFuture<Optional<Journal>> load(JournalFormat.Head head) {
        Map<UUID, JournalFormat.Part> parts = new ConcurrentHashMap<>();
        Function<UUID, CompletableFuture<?>> fetch = page ->
                read(page, JournalFormat::part).thenAccept(part -> part.ifPresent(whole -> parts.put(page, whole)));
        return inTurn(head.lastPage(), fetch).thenCompose(last -> {
            List<UUID> earlier = parts.values().stream()
                    .flatMap(part -> part.earlier().stream())
                    .toList();
            List<UUID> all =
                    Stream.concat(earlier.stream(), head.lastPage().stream()).toList();
            Journal journal = head.journal();
            return inTurn(earlier, fetch)
                    .thenApply(fetched -> parts.size() < all.size()
                            ? Optional.empty()
                            : Optional.of(journal.withEntries(new EntryLog(
                                    all.stream()
                                            .map(page -> new EntryLog.Page(
                                                    page,
                                                    requireNonNull(parts.get(page))
                                                            .entries()))
                                            .toList(),
                                    journal.entries().recent()))));
        });
    }

    /** Gives no bytes if their page is missing or cannot be read. */
    CompletableFuture<Answer> load(Payload payload) {
        UUID page = payload.page();
        return page == null
                ? completedFuture(payload.bytes())
                : read(page, in -> new Answer(Bytes.take(in, in.remaining())))
                        .thenApply(bytes -> bytes.orElse(Answer.NONE));
    }

    private <T> CompletableFuture<Optional<T>> read(UUID page, Function<ByteBuffer, T> reader) {
        return store.call(target -> target.read(RecordId.ofPage(page)))
                .thenApply(found -> found instanceof Slot.Versioned kept
                        ? Optional.ofNullable(envelopes.open(
                                "page " + page, ByteBuffer.wrap(kept.body().bytes()), reader))
                        : Optional.empty());
    }

    /** Removes the pages that only the first journal refers to. Nobody waits for that, and a page that is left behind expires. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void drop(Journal before, @Nullable Journal after) {
        Set<UUID> unused = of(before);
        unused.removeAll(after == null ? Set.of() : of(after));
        inTurn(
                unused,
                page -> store.call(target ->
                        target.swap(RecordId.ofPage(page), Slot.Versioned.constant(1, Answer.NONE), Slot.EMPTY)));
    }

    private static Set<UUID> of(Journal journal) {
        Set<UUID> pages = new HashSet<>();
        List<Payload> payloads = new ArrayList<>(List.of(journal.answer()));
        journal.entries().pages().forEach(page -> pages.add(page.id()));
        journal.entries().all().forEach(entry -> payloads.add(entry.result()));
        Optional.ofNullable(journal.plan()).ifPresent(plan -> payloads.add(plan.arguments()));
        payloads.stream().map(Payload::page).filter(Objects::nonNull).forEach(pages::add);
        return pages;
    }

    /** One after the other, so that a journal of any size asks little of the store at a time. */
    private static <T> CompletableFuture<?> inTurn(Collection<T> items, Function<T, CompletableFuture<?>> call) {
        CompletableFuture<?> all = completedFuture(true);
        for (T item : items) {
            all = all.thenCompose(earlier -> call.apply(item));
        }
        return all;
    }
}
