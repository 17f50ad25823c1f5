package dev.onceguard.method.json;

import java.lang.reflect.Field;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Compares a value with the copy that was read back from its JSON: a container by its contents, an object by its fields, and
 * the JDK's values by {@code equals}. The {@code equals} of a record or a list is not asked, because it trusts that of each
 * part, which may be missing or look only at an id.
 *
 * <p>Each comparison returns null, or the path of the first difference, such as {@code .lines[].price}. A path has no key or
 * index, so it may be logged.
 */
final class SameValue {
    private static final String HERE = "";
    private static final String ITEM = "[]";

    /** One list is as good as another, whatever its class. */
    private static final List<Class<?>> KINDS =
            List.of(List.class, Set.class, Queue.class, Collection.class, Map.class, Map.Entry.class);

    /** The containers of these packages have fields only to hold their contents. */
    private static final List<String> PLAIN_CONTAINERS = List.of(
            "kotlin.",
            "org.springframework.util.",
            "org.hibernate.",
            "com.google.common.",
            "org.apache.commons.collections");

    /** The pairs that are being compared. To meet one again is to have gone round a cycle. */
    private final IdentityHashMap<Object, Object> open = new IdentityHashMap<>(4);

    private final Function<Fields, List<Field>> compared;

    private SameValue(Function<Fields, List<Field>> compared) {
        this.compared = compared;
    }

    /** The function says which of a class's fields count. */
    static @Nullable String difference(
            @Nullable Object first, @Nullable Object copy, Function<Fields, List<Field>> compared) {
        return new SameValue(compared).compare(first, copy);
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable String compare(@Nullable Object first, @Nullable Object copy) {
        if (first == null || copy == null || first == copy || Contents.isPlain(first.getClass())) {
            return Objects.equals(first, copy) ? null : HERE;
        }
        Object paired = open.putIfAbsent(first, copy);
        if (paired != null) {
            return paired == copy ? null : HERE;
        }
        Collection<?> items = Contents.of(first);
        String path = items == null ? compareObject(first, copy) : compareContainer(first, items, copy);
        open.remove(first);
        return path;
    }

    private @Nullable String compareObject(Object first, Object copy) {
        if (first.getClass() != copy.getClass()) {
            return HERE;
        }
        String path = compareFields(first, copy);
        return path != null || Fields.of(first.getClass()).complete() || isEqual(first, copy) ? path : HERE;
    }

    /** For the JDK's state, which is closed to us. A URL's equals would ask the DNS. */
    private static boolean isEqual(Object first, Object copy) {
        return first instanceof URL ? first.toString().equals(copy.toString()) : Objects.deepEquals(first, copy);
    }

    /** A container may have fields too, such as a total beside a page of rows. A copy of another class has lost them. */
    private @Nullable String compareFields(Object first, Object copy) {
        for (Field field : compared.apply(Fields.of(first.getClass()))) {
            String path = first.getClass() == copy.getClass()
                    ? compare(Fields.read(field, first), Fields.read(field, copy))
                    : PLAIN_CONTAINERS.stream()
                                    .anyMatch(field.getDeclaringClass().getName()::startsWith)
                            ? null
                            : HERE;
            if (path != null) {
                return "." + field.getName() + path;
            }
        }
        return null;
    }

    private @Nullable String compareContainer(Object first, Collection<?> items, Object copy) {
        Collection<?> copies = Contents.of(copy);
        if (copies == null || !kind(first).isInstance(copy) || items.size() != copies.size()) {
            return HERE;
        }
        String path = Contents.keepsOrder(first) ? compareInOrder(items, copies) : compareInAnyOrder(items, copies);
        if (path == null) {
            return compareFields(first, copy);
        }
        return first instanceof Map.Entry<?, ?> ? path : ITEM + path;
    }

    private static Class<?> kind(Object container) {
        for (Class<?> kind : KINDS) {
            if (kind.isInstance(container)) {
                return kind;
            }
        }
        return container.getClass();
    }

    private @Nullable String compareInOrder(Collection<?> items, Collection<?> copies) {
        Iterator<?> copy = copies.iterator();
        for (Object item : items) {
            String path = compare(item, copy.next());
            if (path != null) {
                return path;
            }
        }
        return null;
    }

    private @Nullable String compareInAnyOrder(Collection<?> items, Collection<?> copies) {
        Map<Integer, List<@Nullable Object>> unmatched = new HashMap<>();
        for (Object copy : copies) {
            unmatched.computeIfAbsent(hash(copy, 3), hash -> new ArrayList<>(1)).add(copy);
        }
        for (Object item : items) {
            String path = removeMatch(item, unmatched.getOrDefault(hash(item, 3), List.of()));
            if (path != null) {
                return path;
            }
        }
        return null;
    }

    private @Nullable String removeMatch(@Nullable Object item, List<@Nullable Object> candidates) {
        String path = HERE;
        for (int i = 0; i < candidates.size(); i++) {
            path = compare(item, candidates.get(i));
            if (path == null) {
                candidates.remove(i);
                break;
            }
        }
        return path;
    }

    /** Agrees with {@link #compare}, as hashCode need not, and spares a large set the comparison of each with each. */
    private static int hash(@Nullable Object value, int depth) {
        if (value == null || depth == 0) {
            return 0;
        }
        if (Contents.isPlain(value.getClass())) {
            return value.hashCode();
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return hash(entry.getKey(), depth);
        }
        Collection<?> items = Contents.of(value);
        int hash = 0;
        for (Object part : items == null ? Fields.values(value) : items) {
            hash = (items == null ? 31 * hash : hash) + hash(part, depth - 1);
        }
        return hash;
    }
}
