package dev.onceguard.method.json;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Spliterator;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What the JDK's containers hold, and whether its order means anything. */
public final class Contents {
    private static final Set<Object> EMPTY = Set.of(OptionalInt.empty(), OptionalLong.empty(), OptionalDouble.empty());

    /** A map that an expression spells out, and so always fills in the same order. */
    public interface FixedOrder {}

    /** A list that was made from a set or a map, and has its chance order. */
    public interface ChanceOrder {}

    private Contents() {}

    /** Returns null for a value that is no container. A map holds its entries, and an empty Optional a null. */
    public static @Nullable Collection<?> of(Object value) {
        if (value instanceof Collection<?> items) {
            return items;
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet();
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        }
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        if (value instanceof Optional<?> optional) {
            return Collections.singletonList(optional.orElse(null));
        }
        if (value instanceof AtomicReference<?> reference) {
            return Collections.singletonList(reference.get());
        }
        return value.getClass().getName().startsWith("java.util.Optional") && EMPTY.contains(value)
                ? Collections.singletonList(null)
                : null;
    }

    /** Whether an equal value could list the same contents in another order. */
    public static boolean orderCanVary(@Nullable Object value) {
        if (value instanceof SortedSet<?>
                || value instanceof SortedMap<?, ?>
                || value instanceof EnumSet<?>
                || value instanceof EnumMap<?, ?>
                || value instanceof FixedOrder) {
            return false;
        }
        if (value instanceof Map<?, ?> map) {
            return map.size() > 1 && !wrapsSorted(map);
        }
        return value instanceof Collection<?> items
                && items.size() > 1
                && (items instanceof ChanceOrder
                        || (!(items instanceof List<?>)
                                && !items.spliterator().hasCharacteristics(Spliterator.SORTED)
                                && (items instanceof Set<?> || isViewOfHashes(items))));
    }

    /** Whether the container promises the order of its contents, as a linked or a sorted one does and a hash table does not. */
    static boolean keepsOrder(Object container) {
        if (container instanceof Map<?, ?> map) {
            return map instanceof SortedMap<?, ?> || map instanceof EnumMap<?, ?> || keepsOrder(map.keySet());
        }
        return !(container instanceof Set<?> set)
                || set instanceof EnumSet<?>
                || set instanceof CopyOnWriteArraySet<?>
                // A spliterator also tells of the set behind an unmodifiable view.
                || set.spliterator().hasCharacteristics(Spliterator.ORDERED);
    }

    private static boolean wrapsSorted(Map<?, ?> map) {
        return map.keySet().spliterator().hasCharacteristics(Spliterator.SORTED);
    }

    private static boolean isViewOfHashes(Collection<?> items) {
        return items.getClass().getName().contains("HashMap")
                || !items.spliterator().hasCharacteristics(Spliterator.ORDERED);
    }
}
