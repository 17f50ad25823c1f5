package dev.onceguard.method.json;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;

/**
 * Gives a fixed order to a set that each JVM lists in its own. Any other set keeps its order, which stored fingerprints have.
 * The fixed order is a stored format too.
 */
final class SetOrder {
    private record Item(@Nullable Object value, String digest) {
        /** Enums come as in an EnumSet, which cannot be recognised behind a view. */
        @SuppressWarnings("EnumOrdinal")
        int rank() {
            return value instanceof Enum<?> constant ? constant.ordinal() : -1;
        }
    }

    private SetOrder() {}

    @SneakyThrows(IOException.class)
    static Object fixed(Object value, JsonMapping mapping) {
        if (!(value instanceof Set<?> set) || !variesBetweenJvms(set)) {
            return value;
        }
        List<Item> items = new ArrayList<>();
        for (Object item : set) {
            items.add(new Item(item, mapping.digest(item).text()));
        }
        items.sort(Comparator.comparingInt(Item::rank).thenComparing(Item::digest));
        // These hash alike in every JVM. They come as in a HashSet, so that Set.of can match one.
        boolean hashesAlike = set.stream()
                .allMatch(item -> item instanceof String
                        || item instanceof Integer
                        || item instanceof Long
                        || item instanceof UUID);
        Collection<@Nullable Object> ordered = hashesAlike ? new HashSet<>() : new ArrayList<>();
        items.forEach(item -> ordered.add(item.value()));
        return ordered;
    }

    private static boolean variesBetweenJvms(Set<?> set) {
        return set.size() > 1
                && !Contents.keepsOrder(set)
                && (isShuffled(set) || Hashes.inputs(set).stream().anyMatch(Hashes::isByIdentity));
    }

    /** Set.of and the keys of Map.of are salted. Behind a view, they show only by not having a hash table's spliterator. */
    private static boolean isShuffled(Set<?> set) {
        Class<?> table = set.spliterator().getClass().getNestHost();
        return Fields.isJdk(set.getClass()) && table != HashMap.class && table != ConcurrentHashMap.class;
    }
}
