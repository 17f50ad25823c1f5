package dev.onceguard.record.store;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import java.util.concurrent.CompletableFuture;

/** {@link Store#swap}, by itself or as part of a transaction. */
interface Swapper {
    CompletableFuture<Boolean> swap(RecordId id, Slot seen, Slot next);
}
