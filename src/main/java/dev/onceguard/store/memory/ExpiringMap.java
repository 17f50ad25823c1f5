package dev.onceguard.store.memory;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A map whose entries expire, and that knows roughly how much memory they take. Its user does the locking. */
@RequiredArgsConstructor
final class ExpiringMap<K, V> {
    private record Entry<V>(V value, long expiresAt, int bytes) {}

    private final Map<K, Entry<V>> entries = new HashMap<>();
    private final LongSupplier clock;
    private long bytes;

    @Nullable
    V get(K key) {
        Entry<V> entry = entries.get(key);
        return entry == null || entry.expiresAt() <= clock.getAsLong() ? null : entry.value();
    }

    long millisLeft(K key) {
        Entry<V> entry = entries.get(key);
        return entry == null ? 0 : entry.expiresAt() - clock.getAsLong();
    }

    void put(K key, V value, long lifeMillis, int size) {
        remove(key);
        entries.put(key, new Entry<>(value, clock.getAsLong() + lifeMillis, size));
        bytes += size;
    }

    void remove(K key) {
        Entry<V> old = entries.remove(key);
        bytes -= old == null ? 0 : old.bytes();
    }

    void sweep() {
        long now = clock.getAsLong();
        entries.values().removeIf(entry -> {
            bytes -= entry.expiresAt() <= now ? entry.bytes() : 0;
            return entry.expiresAt() <= now;
        });
    }

    Set<K> keys() {
        return entries.keySet();
    }

    long bytes() {
        return bytes;
    }
}
