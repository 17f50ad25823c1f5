package dev.onceguard.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.swap.SwappingStore;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The store over rows in memory. Those never block, so no call needs another thread. */
public final class InProcessStore extends SwappingStore {
    private final MemoryStore rows;

    public InProcessStore(MemoryStore rows) {
        super(rows, "");
        this.rows = rows;
    }

    @Override
    protected <T> CompletableFuture<T> call(Supplier<T> step) {
        return completedFuture(step.get());
    }

    @Override
    public boolean endsWithProcess() {
        return true;
    }

    @Override
    public void close() {
        super.close();
        rows.close();
    }
}
