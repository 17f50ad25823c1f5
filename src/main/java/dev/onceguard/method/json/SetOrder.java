package dev.onceguard.method.json;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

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
                && (isShuffled(set) || Contents.anyWithin(set, SetOrder::hashedFields, SetOrder::hashesByIdentity));
    }

    /** Whether the hash code is another in each JVM, as that of an enum or an array is. */
    private static boolean hashesByIdentity(Object value) {
        Class<?> type = value.getClass();
        return value instanceof Enum<?>
                || (!Contents.isPlain(type)
                        && requireNonNull(ReflectionUtils.findMethod(type, "hashCode"))
                                        .getDeclaringClass()
                                == Object.class);
    }

    /** A class's own hashCode is taken to use each field that is not transient, as generated ones do. */
    private static List<?> hashedFields(Object value) {
        List<@Nullable Object> parts = new ArrayList<>();
        for (Field field : Fields.of(value.getClass()).all()) {
            Object part = Modifier.isTransient(field.getModifiers()) ? null : Fields.read(field, value);
            // Only a record hashes an array by its identity.
            if (value instanceof Record || part == null || !part.getClass().isArray()) {
                parts.add(part);
            } else if (part instanceof Object[] array) {
                Collections.addAll(parts, array);
            }
        }
        return parts;
    }

    /** Set.of and the keys of Map.of are salted. Behind a view, they show only by not having a hash table's spliterator. */
    private static boolean isShuffled(Set<?> set) {
        Class<?> table = set.spliterator().getClass().getNestHost();
        return Fields.isJdk(set.getClass()) && table != HashMap.class && table != ConcurrentHashMap.class;
    }
}
