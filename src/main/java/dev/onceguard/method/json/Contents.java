package dev.onceguard.method.json;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.Spliterator;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What a value holds, and whether its order means anything. {@link SetOrder} goes by this, so a change may alter fingerprints. */
public final class Contents {
    private Contents() {}

    /** Values that hold nothing, and whose equals tells the whole truth. */
    public static boolean isPlain(Class<?> type) {
        return type == String.class
                || Enum.class.isAssignableFrom(type)
                || type == UUID.class
                || ClassUtils.isPrimitiveWrapper(type)
                || (!type.isArray()
                        && (type.getPackageName().equals("java.time")
                                || type.getPackageName().equals("java.math")));
    }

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
        return value instanceof AtomicReference<?> reference ? Collections.singletonList(reference.get()) : null;
    }

    /** Whether any of the values passes the test, or anything inside one. {@code fields} looks into what is no container. */
    static boolean anyWithin(Collection<?> values, Function<Object, List<?>> fields, Predicate<Object> test) {
        List<@Nullable Object> found = new ArrayList<>(values);
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
        for (int i = 0; i < found.size(); i++) {
            Object value = found.get(i);
            if (value != null && test.test(value)) {
                return true;
            }
            if (value != null && !isPlain(value.getClass()) && !mayLoad(value) && seen.add(value)) {
                Collection<?> items = of(value);
                found.addAll(items == null ? fields.apply(value) : items);
            }
        }
        return false;
    }

    /** A look into a proxy or a collection of Hibernate's may load it. */
    private static boolean mayLoad(Object value) {
        return value.getClass().getName().startsWith("org.hibernate.");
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
