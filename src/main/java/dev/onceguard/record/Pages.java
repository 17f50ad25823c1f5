package dev.onceguard.record;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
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
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The rows to which a record moves its older entries and its large values, so that a step's cost stays flat. */
@CommonsLog
@RequiredArgsConstructor
final class Pages {
    private static final int MOST_RECENT = 32;
    private static final int LARGEST_INLINE = 1024;
    /** A page never changes, so it can be removed without being read. */
    private static final Slot.Row ANY = Slot.Row.ofFinal(1, 1, new byte[0]);

    private final TimedStore store;
    private final Records.Swapper alone;
    private final Backlog backlog;
    private final Envelopes envelopes;
    private final EarlierFormats earlier;
    /** No try renews its lease, and with that its record's life, for longer. */
    private final long runTime;

    /** Writes the pages that the record needs, notes their ids, and returns the record that refers to them. */
    CompletableFuture<OperationRecord> placed(
            OperationRecord record, long now, Set<UUID> noted, Records.Swapper swapper) {
        if (RecordFormat.isFinal(record, now)) {
            return record.answer().page() == null
                    ? completedFuture(record)
                    : load(record.answer()).thenApply(answer -> record.withAnswer(Payload.of(answer)));
        }
        if (!record.hasSteps() && !record.answer().isPresent()) {
            return completedFuture(record);
        }
        // With time to spare while renewals extend its life, so that they do not write all pages again each time.
        boolean growing = record.isUnderWay() && record.expiresAt() > record.keptUntil();
        long until = Math.max(
                record.pagesUntil(), needed(record) + (growing && record.pagesUntil() < needed(record) ? runTime : 0));
        Map<UUID, byte[]> added = new LinkedHashMap<>();
        OperationRecord next = spill(record.withPagesUntil(until), added);
        noted.addAll(added.keySet());
        long life = (record.isUnderWay() ? until : needed(record)) - now;
        return inTurn(until == record.pagesUntil() ? Set.of() : of(record), page -> keepFor(page, until - now))
                .thenCompose(prolonged -> inTurn(
                        added.keySet(),
                        page -> write(page, Slot.EMPTY, requireNonNull(added.get(page)), life, swapper)))
                .thenApply(written -> next);
    }

    private static long needed(OperationRecord record) {
        return record.phase() == OperationRecord.Phase.FREE ? record.answerUntil() : record.expiresAt();
    }

    private static OperationRecord spill(OperationRecord record, Map<UUID, byte[]> added) {
        EntryLog entries = record.entries();
        for (StepEntry entry : record.entries().recent().values()) {
            Payload result = spill(entry.result(), LARGEST_INLINE, added);
            entries = result.equals(entry.result()) ? entries : entries.with(entry.withResult(result));
        }
        if (entries.recent().size() > MOST_RECENT) {
            EntryLog full = entries;
            UUID page = UUID.randomUUID();
            added.put(page, Bytes.of(out -> StepFormat.write(out, full)));
            entries = entries.turned(page, Map.of());
        }
        OperationRecord.Plan plan = record.plan();
        return record.toBuilder()
                .entries(entries)
                // A record that is free keeps its round for longer than its answer.
                .answer(spill(
                        record.answer(), record.phase() == OperationRecord.Phase.FREE ? 0 : LARGEST_INLINE, added))
                .plan(plan == null ? null : plan.withArguments(spill(plan.arguments(), LARGEST_INLINE, added)))
                .build();
    }

    private static Payload spill(Payload payload, int largestInline, Map<UUID, byte[]> added) {
        if (payload.bytes().bytes().length <= largestInline) {
            return payload;
        }
        UUID page = UUID.randomUUID();
        added.put(page, payload.bytes().bytes());
        return new Payload(Answer.NONE, page);
    }

    /** A page that the store can never take is left out, and reads as missing. */
    private CompletableFuture<?> write(UUID page, Slot seen, byte[] content, long life, Records.Swapper swapper) {
        Slot.Row row = Slot.Row.ofFinal(ANY.version(), Math.max(1, life), envelopes.wrap("page " + page, content));
        return completedFuture(row)
                .thenCompose(next -> swapper.swap(RecordId.ofPage(page), seen, next, 0))
                .exceptionally(failure -> {
                    StoreException refusal = StoreException.from(failure, true);
                    if (!refusal.isTooLarge()) {
                        throw refusal;
                    }
                    log.warn("An answer or a result is not stored, so no repeat can get it. " + refusal.getMessage());
                    return seen;
                });
    }

    private CompletableFuture<?> keepFor(UUID page, long life) {
        return store.serve(target -> target.read(RecordId.ofPage(page), Store.WHOLE))
                .thenCompose(slot -> {
                    byte[] content = content(page, slot);
                    return content == null
                            ? completedFuture(true)
                            : write(page, slot, content, life, alone).thenApply(written -> true);
                });
    }

    /** Gives the log with all of its pages read, or nothing if one is missing or cannot be read. Each page names the one before it. */
    CompletableFuture<Optional<EntryLog>> entries(EntryLog head) {
        CompletableFuture<Optional<EntryLog>> whole = new CompletableFuture<>();
        readBack(new ArrayDeque<>(List.of(head)), whole);
        return whole;
    }

    /** It loops while replies are there at once, since a call for each page would overflow the stack. */
    @SuppressWarnings("FutureReturnValueIgnored") // Its outcome is passed to the result.
    private void readBack(Deque<EntryLog> parts, CompletableFuture<Optional<EntryLog>> whole) {
        for (UUID page; !whole.isDone() && (page = parts.element().lastPage()) != null; ) {
            CompletableFuture<?> read = read(page).handle((content, failure) -> {
                EntryLog part = content == null || content.isEmpty()
                        ? null
                        : Bytes.unlessDamaged(() -> StepFormat.entries(ByteBuffer.wrap(content.get())));
                return failure != null
                        ? whole.completeExceptionally(failure)
                        : part == null ? whole.complete(Optional.empty()) : parts.offerFirst(part);
            });
            if (!read.isDone()) {
                read.thenRun(() -> readBack(parts, whole));
                return;
            }
        }
        if (!whole.isDone()) {
            EntryLog log = parts.remove();
            for (EntryLog part : parts) {
                log = log.turned(requireNonNull(part.lastPage()), part.recent());
            }
            whole.complete(Optional.of(log));
        }
    }

    /** Gives the log with each result in its entry, or nothing if a page is missing or cannot be read. */
    CompletableFuture<Optional<EntryLog>> results(EntryLog log) {
        Map<String, StepEntry> read = new ConcurrentHashMap<>();
        List<StepEntry> paged = log.all().stream()
                .filter(entry -> entry.result().page() != null)
                .toList();
        return inTurn(paged, entry -> load(entry.result())
                        .thenAccept(result -> read.put(entry.name(), entry.withResult(Payload.of(result)))))
                .thenApply(done -> {
                    Map<String, StepEntry> recent = new LinkedHashMap<>(log.recent());
                    recent.putAll(read);
                    return Optional.of(new EntryLog(log.pages(), log.paged(), recent))
                            .filter(whole -> read.values().stream()
                                    .allMatch(entry -> entry.result().isPresent()));
                });
    }

    /** Gives no bytes if their page is missing or cannot be read. */
    CompletableFuture<Answer> load(Payload payload) {
        UUID page = payload.page();
        return page == null
                ? completedFuture(payload.bytes())
                : read(page).thenApply(bytes -> bytes.map(Answer::new).orElse(Answer.NONE));
    }

    private CompletableFuture<Optional<byte[]>> read(UUID page) {
        return store.serve(target -> target.read(RecordId.ofPage(page), Store.WHOLE))
                .thenApply(slot -> Optional.ofNullable(content(page, slot)));
    }

    private byte @Nullable [] content(UUID page, Slot slot) {
        if (!(slot instanceof Slot.Row row && row.format() == Slot.Row.FORMAT)) {
            return earlier.page(page, slot);
        }
        ByteBuffer opened = Bytes.unlessDamaged(() -> envelopes.open("page " + page, row.body()));
        return opened == null ? null : Bytes.rest(opened);
    }

    /**
     * Removes the pages that were noted or that the earlier record had, unless the latest has them. If that has ended, the rest are
     * kept no longer than it is. The stage never fails, and what the store does not confirm is sent again.
     */
    CompletableFuture<?> tidy(Set<UUID> noted, OperationRecord before, Found latest) {
        OperationRecord record = latest.record();
        if (noted.isEmpty() && !before.hasSteps() && before.answer().page() == null) {
            return completedFuture(true);
        }
        Set<UUID> unused = of(before);
        unused.addAll(noted);
        if (unused.isEmpty()) {
            return completedFuture(true);
        }
        Set<UUID> used = of(record);
        unused.removeAll(used);
        noted.clear();
        boolean outlasting = record.phase() == OperationRecord.Phase.FINISHED
                && before.isUnderWay()
                && record.pagesUntil() > record.expiresAt();
        return backlog.send(RecordId.ofPage(UUID.randomUUID()), () -> inTurn(unused, this::remove)
                .thenCompose(removed -> inTurn(
                        outlasting ? used : Set.of(), page -> keepFor(page, record.expiresAt() - latest.now()))));
    }

    private CompletableFuture<?> remove(UUID page) {
        RecordId id = RecordId.ofPage(page);
        return alone.swap(id, ANY, Slot.EMPTY, 0)
                // It may be of an earlier format.
                .thenCompose(held ->
                        held instanceof Slot.Empty ? completedFuture(held) : alone.swap(id, held, Slot.EMPTY, 0));
    }

    private static Set<UUID> of(OperationRecord record) {
        Set<UUID> pages = new HashSet<>(record.entries().pages());
        List<Payload> payloads = new ArrayList<>(List.of(record.answer()));
        if (record.hasSteps()) {
            record.entries().all().forEach(entry -> payloads.add(entry.result()));
            Optional.ofNullable(record.plan()).ifPresent(plan -> payloads.add(plan.arguments()));
        }
        payloads.stream().map(Payload::page).filter(Objects::nonNull).forEach(pages::add);
        return pages;
    }

    /** One after the other, so that a record of any size asks little of the store at a time. */
    private static <T> CompletableFuture<?> inTurn(Collection<T> items, Function<T, CompletableFuture<?>> call) {
        CompletableFuture<?> all = completedFuture(true);
        for (T item : items) {
            all = all.thenCompose(earlier -> call.apply(item));
        }
        return all;
    }
}
