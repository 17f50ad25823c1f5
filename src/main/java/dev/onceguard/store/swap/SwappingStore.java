package dev.onceguard.store.swap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.record.Claim;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.store.Answer;
import dev.onceguard.store.BlockingCalls;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Transitions;
import dev.onceguard.store.Transitions.Change;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a row, applies a transition, and swaps the result in. If the row has changed meanwhile, it starts over. */
public class SwappingStore implements Store {
    // A swap loses only to another that has won, so even a busy row settles in a few.
    private static final int MOST_TRIES = 20;

    // The rows of one step of a scan are read side by side, within one store timeout.
    private static final int LARGEST_SCAN = 16;

    private final BlockingCalls calls = new BlockingCalls(true);
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong writes = new AtomicLong(instance.getLeastSignificantBits());
    private final RecordStore rows;
    private final String prefix;

    public SwappingStore(RecordStore rows, String prefix) {
        this.rows = rows;
        this.prefix = prefix;
    }

    /** The rows may block, so they are used on threads of the store's own. */
    protected <T> CompletableFuture<T> call(Supplier<T> step) {
        return calls.submit(step::get);
    }

    @Override
    public CompletableFuture<Boolean> issue(RecordId token, String value, Duration timeToLive) {
        return apply(token, found -> Transitions.issue(found.slot(), new Slot.Token(value, timeToLive.toMillis())));
    }

    @Override
    public CompletableFuture<ClaimResult> claim(Claim claim) {
        return apply(claim.id(), found -> Transitions.claim(found.slot(), claim, barred(found, claim)));
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return apply(claim.id(), found -> Transitions.renew(found.slot(), claim));
    }

    @Override
    public CompletableFuture<Boolean> complete(Claim claim, Answer answer) {
        return apply(claim.id(), found -> Transitions.end(found.slot(), claim, answer, barred(found, claim)));
    }

    @Override
    public CompletableFuture<Boolean> doubt(Claim claim) {
        return apply(claim.id(), found -> Transitions.end(found.slot(), claim, null, barred(found, claim)));
    }

    private static BooleanSupplier barred(RowContent found, Claim claim) {
        return () -> found.bars().containsKey(claim.owner());
    }

    /** It writes even where it frees nothing, so a swap of the owner's that is still on its way finds the row changed. */
    @Override
    public CompletableFuture<Boolean> release(RecordId id, UUID owner, Duration markerLife, Duration leastTokenLife) {
        return call(() -> update(rowId(id), found -> {
            Slot next = Transitions.release(found.slot(), owner, leastTokenLife).next();
            // No claim writes over these, and a done row may be large.
            boolean barsByItself = found.slot() instanceof Slot.Unreadable
                    || (found.slot() instanceof Slot.Done done && done.life() >= markerLife.toMillis());
            return new Update<>(
                    true,
                    barsByItself
                            ? null
                            : found.with(requireNonNullElse(next, found.slot())).barring(owner, markerLife));
        }));
    }

    @Override
    public CompletableFuture<Boolean> resolve(RecordId id, UUID owner, @Nullable Answer answer) {
        return apply(id, found -> Transitions.resolve(found.slot(), owner, answer));
    }

    @Override
    public CompletableFuture<Optional<RecordView>> find(RecordId id) {
        return call(() -> RecordView.of(id, read(rowId(id))));
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id) {
        return call(() -> read(rowId(id)));
    }

    @Override
    public CompletableFuture<Boolean> swap(RecordId id, Slot seen, Slot next) {
        return apply(id, found -> Transitions.swap(found.slot(), seen, next));
    }

    /** The rows' own cursor may be any text, so it is passed on in Base64. */
    @Override
    public CompletableFuture<RecordView.Page> scan(String cursor, int count) {
        String own = new String(Base64.getUrlDecoder().decode(cursor), UTF_8);
        return call(() -> rows.scanOpen(own, Math.min(count, LARGEST_SCAN)))
                .thenCompose(page -> Stages.all(page.ids().stream()
                                .filter(this::isOurs)
                                .map(id -> call(() -> unsettled(id)))
                                .toList())
                        .thenApply(found -> new RecordView.Page(
                                found.stream().flatMap(Optional::stream).toList(), encoded(page.next()))));
    }

    /** The rows may be another application's too, so it looks further while all that it finds are. */
    @Override
    public CompletableFuture<List<RecordId>> due(int count, Set<RecordId> except) {
        return call(() -> {
            for (int window = count + except.size(); ; window *= 4) {
                List<String> ids = rows.due(window);
                List<RecordId> ours = ids.stream()
                        .filter(this::isOurs)
                        .map(id -> new RecordId(id.substring(prefix.length())))
                        .filter(id -> !except.contains(id))
                        .limit(count)
                        .toList();
                if (!ours.isEmpty() || ids.size() < window) {
                    return ours;
                }
            }
        });
    }

    private static @Nullable String encoded(@Nullable String cursor) {
        return cursor == null ? null : Base64.getUrlEncoder().withoutPadding().encodeToString(cursor.getBytes(UTF_8));
    }

    /** Another application's prefix may begin with this one's. */
    private boolean isOurs(String rowId) {
        return rowId.startsWith(prefix)
                && RecordId.OPAQUE.matcher(rowId.substring(prefix.length())).matches();
    }

    /** The opaque name of a token's record leads to the same row as the token does. */
    private Optional<RecordView> unsettled(String rowId) {
        Slot slot = read(rowId);
        RecordId id = slot instanceof Slot.Owned run
                ? run.attempt().submission().id()
                : new RecordId(rowId.substring(prefix.length()));
        return slot.isUnsettled() ? RecordView.of(id, slot) : Optional.empty();
    }

    /** A store that can be read may still take no claim, so this writes a row, which expires at once. */
    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return call(() -> update(
                prefix + "?" + instance,
                found -> new Update<>(Map.of("store", rows.name()), found.with(new Slot.Token("", 1)))));
    }

    private record Update<T>(T result, @Nullable RowContent next) {}

    private <T> CompletableFuture<T> apply(RecordId id, Function<RowContent, Change<T>> transition) {
        return call(() -> update(rowId(id), found -> {
            Change<T> change = transition.apply(found);
            Slot next = change.next();
            return new Update<>(change.result(), next == null ? null : found.with(next));
        }));
    }

    private <T> T update(String id, Function<RowContent, Update<T>> step) {
        Reading seen = rows.read(id);
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            Update<T> update = step.apply(RowContent.of(seen));
            RowContent content = update.next();
            Row next = content == null ? null : content.toRow(newVersion(), seen.now());
            if (content == null || (seen.row() == null && next == null) || rows.swap(id, seen.row(), next)) {
                return update.result();
            }
            seen = rows.read(id);
            // A driver may send a swap twice, and report that the second found the first one's row.
            Row now = seen.row();
            if (next != null && now != null && now.version().equals(next.version())) {
                return update.result();
            }
        }
        throw new StoreException("A row kept changing", true);
    }

    private Slot read(String rowId) {
        return RowContent.of(rows.read(rowId)).slot();
    }

    /** A token's record is named by the token, which an id must not show. */
    private String rowId(RecordId id) {
        return prefix + id.opaque();
    }

    private String newVersion() {
        return new UUID(instance.getMostSignificantBits(), writes.incrementAndGet()).toString();
    }

    @Override
    public void close() {
        calls.close();
    }
}
