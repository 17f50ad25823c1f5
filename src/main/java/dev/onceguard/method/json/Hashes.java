package dev.onceguard.method.json;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** What a hash code is made from. A class's own hashCode is taken to use each field that is not transient, as generated ones do. */
final class Hashes {
    private Hashes() {}

    /** The values, and all that their hash codes take in. */
    static List<@Nullable Object> inputs(Collection<?> values) {
        List<@Nullable Object> found = new ArrayList<>(values);
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
        for (int i = 0; i < found.size(); i++) {
            Object value = found.get(i);
            if (value != null && !SameValue.isPlain(value) && !isByIdentity(value) && seen.add(value)) {
                found.addAll(partsOf(value));
            }
        }
        return found;
    }

    /** Whether the hash code is another in each JVM, as that of an enum or an array is. */
    static boolean isByIdentity(@Nullable Object value) {
        return value instanceof Enum<?>
                || (value != null
                        && !SameValue.isPlain(value)
                        && requireNonNull(ReflectionUtils.findMethod(value.getClass(), "hashCode"))
                                        .getDeclaringClass()
                                == Object.class);
    }

    /** What stands for a value where an array is hashed by its elements. */
    private static List<?> spread(@Nullable Object value) {
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        return value != null && value.getClass().isArray() ? List.of() : Collections.singletonList(value);
    }

    private static Collection<?> partsOf(Object value) {
        if (Fields.isHibernate(value.getClass())) {
            // A look would load a lazy collection.
            return List.of();
        }
        Collection<?> items = Contents.of(value);
        if (items != null) {
            return items;
        }
        List<@Nullable Object> parts = new ArrayList<>();
        for (Field field : Fields.of(value.getClass()).all()) {
            if (!Modifier.isTransient(field.getModifiers())) {
                Object part = Fields.read(field, value);
                // Only a record hashes an array by its identity.
                parts.addAll(value instanceof Record ? Collections.singletonList(part) : spread(part));
            }
        }
        return parts;
    }
}
