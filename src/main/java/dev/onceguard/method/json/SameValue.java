package dev.onceguard.method.json;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Compares a result with the copy that was read back from its JSON. It goes field by field, because a class may have no
 * {@code equals}, or one that looks only at an id.
 */
public final class SameValue {
    /** The containers of these packages have fields only to hold their contents. */
    private static final List<String> PLAIN_CONTAINERS = List.of(
            "kotlin.",
            "org.springframework.util.",
            "org.hibernate.",
            "com.google.common.",
            "org.apache.commons.collections");

    /** The pairs that are being compared. To meet one again is to have gone round a cycle. */
    private final IdentityHashMap<Object, Object> open = new IdentityHashMap<>(4);

    private SameValue() {}

    /** The path of the first difference, or null if there is none. */
    static @Nullable String difference(@Nullable Object first, @Nullable Object copy, Type declared) {
        Place place = new SameValue().compare(first, copy, Place.root(declared));
        return place == null ? null : place.path();
    }

    /** Like each comparison below, returns where the two differ, or null. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable Place compare(@Nullable Object first, @Nullable Object copy, Place place) {
        if (first == copy || first == null || copy == null) {
            return first == copy ? null : place;
        }
        if (isPlain(first)) {
            return first.equals(copy) ? null : place;
        }
        if (open.containsKey(first)) {
            return open.get(first) == copy ? null : place;
        }
        open.put(first, copy);
        try {
            return isUnloaded(first) ? place : compareState(first, copy, place);
        } finally {
            open.remove(first);
        }
    }

    private @Nullable Place compareState(Object first, Object copy, Place place) {
        boolean sameClass = first.getClass() == copy.getClass();
        Collection<?> items = Contents.of(first);
        if (items == null) {
            Place differs = sameClass ? compareFields(first, copy, place) : place;
            return differs != null || Fields.of(first.getClass()).complete() || sameInside(first, copy)
                    ? differs
                    : place;
        }
        Collection<?> copies = Contents.of(copy);
        if (copies == null || !standsFor(first, copy, place) || items.size() != copies.size()) {
            return place;
        }
        Place differs = Contents.keepsOrder(first)
                ? compareInOrder(first, items, copies, place)
                : compareInAnyOrder(items, copies, place.item(first, 0));
        if (differs != null) {
            return differs;
        }
        // An application's own container may have fields too, such as a total beside a page of rows.
        return sameClass ? compareFields(first, copy, place) : lostField(first, place);
    }

    /** Where a mere Collection is declared, nobody was promised a set or a list. */
    private static boolean standsFor(Object first, Object copy, Place place) {
        if (kind(first) == kind(copy)) {
            return true;
        }
        Class<?> declared = place.type().get().toClass();
        return declared == Collection.class || declared == Iterable.class;
    }

    /** One list is as good as another, whatever its class. */
    private static Class<?> kind(Object container) {
        for (Class<?> kind : List.of(List.class, Set.class, Collection.class, Map.class, Map.Entry.class)) {
            if (kind.isInstance(container)) {
                return kind;
            }
        }
        return container.getClass();
    }

    private @Nullable Place compareFields(Object first, Object copy, Place place) {
        for (Fields.Stored stored : Fields.of(first.getClass()).stored()) {
            if (!place.without().contains(stored.field().getName())) {
                Place differs = compare(
                        Fields.read(stored.field(), first), Fields.read(stored.field(), copy), place.field(stored));
                if (differs != null) {
                    return differs;
                }
            }
        }
        return null;
    }

    /** A field of the container that a copy of another class cannot have. */
    private static @Nullable Place lostField(Object container, Place place) {
        for (Fields.Stored stored : Fields.of(container.getClass()).stored()) {
            if (PLAIN_CONTAINERS.stream()
                    .noneMatch(stored.field().getDeclaringClass().getName()::startsWith)) {
                return place.field(stored);
            }
        }
        return null;
    }

    /** For the JDK's state, which is closed to us. Atomics and builders have no equals, and a URL's asks the DNS. */
    private static boolean sameInside(Object first, Object copy) {
        boolean byText = first instanceof Number
                || first instanceof CharSequence
                || first instanceof AtomicBoolean
                || first instanceof URL
                || first instanceof Pattern;
        return byText ? first.toString().equals(copy.toString()) : Objects.deepEquals(first, copy);
    }

    private @Nullable Place compareInOrder(Object container, Collection<?> items, Collection<?> copies, Place place) {
        Iterator<?> copy = copies.iterator();
        int index = 0;
        for (Object item : items) {
            Place differs = compare(item, copy.next(), place.item(container, index++));
            if (differs != null) {
                return differs;
            }
        }
        return null;
    }

    private @Nullable Place compareInAnyOrder(Collection<?> items, Collection<?> copies, Place ofItems) {
        Map<Integer, List<@Nullable Object>> unmatched = new HashMap<>();
        for (Object copy : copies) {
            unmatched
                    .computeIfAbsent(hash(copy, ofItems.without(), 3), hash -> new ArrayList<>(1))
                    .add(copy);
        }
        for (Object item : items) {
            List<@Nullable Object> candidates = unmatched.get(hash(item, ofItems.without(), 3));
            Place differs = candidates == null ? ofItems : removeMatch(item, candidates, ofItems);
            if (differs != null) {
                return differs;
            }
        }
        return null;
    }

    private @Nullable Place removeMatch(@Nullable Object item, List<@Nullable Object> candidates, Place place) {
        Place differs = place;
        for (int i = 0; i < candidates.size(); i++) {
            differs = compare(item, candidates.get(i), place);
            if (differs == null) {
                candidates.remove(i);
                break;
            }
        }
        return differs;
    }

    /** Agrees with {@link #compare}, as hashCode need not, and spares a large set the comparison of each with each. */
    private static int hash(@Nullable Object value, Set<String> without, int depth) {
        if (value == null || depth == 0) {
            return 0;
        }
        if (isPlain(value)) {
            return value.hashCode();
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return hash(entry.getKey(), without, depth);
        }
        int hash = 0;
        Collection<?> items = isUnloaded(value) ? List.of() : Contents.of(value);
        if (items != null) {
            for (Object item : items) {
                hash += hash(item, without, depth - 1);
            }
            return hash;
        }
        for (Fields.Stored stored : Fields.of(value.getClass()).stored()) {
            if (!without.contains(stored.field().getName())) {
                hash = 31 * hash + hash(Fields.read(stored.field(), value), stored.without(), depth - 1);
            }
        }
        return hash;
    }

    /** Values whose equals tells the whole truth. */
    public static boolean isPlain(Object value) {
        return isPlainType(value.getClass());
    }

    public static boolean isPlainType(Class<?> type) {
        return type == String.class
                || Enum.class.isAssignableFrom(type)
                || type == UUID.class
                || ClassUtils.isPrimitiveWrapper(type)
                || (!type.isArray()
                        && (type.getPackageName().equals("java.time")
                                || type.getPackageName().equals("java.math")));
    }

    /** A lazy collection of Hibernate's that writing the JSON did not load is not in the JSON. A look would load it. */
    private static boolean isUnloaded(Object value) {
        Method loaded = Fields.isHibernate(value.getClass())
                ? ReflectionUtils.findMethod(value.getClass(), "wasInitialized")
                : null;
        return loaded != null && Boolean.FALSE.equals(ReflectionUtils.invokeMethod(loaded, value));
    }
}
