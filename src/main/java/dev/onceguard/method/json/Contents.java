package dev.onceguard.method.json;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.Spliterator;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What the JDK's containers hold, and whether its order means anything. */
final class Contents {
    private static final Set<Object> EMPTY = Set.of(OptionalInt.empty(), OptionalLong.empty(), OptionalDouble.empty());

    private Contents() {}

    /** Returns null for a value that is no container. A map holds its entries, and an empty Optional a null. */
    static @Nullable Collection<?> of(Object value) {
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
}
