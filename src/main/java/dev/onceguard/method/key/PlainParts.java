package dev.onceguard.method.key;

import static java.util.Objects.requireNonNull;

import dev.onceguard.method.json.Contents;
import dev.onceguard.method.json.Fields;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** What a key may be made of: values whose text hides no null, and is the same in every JVM. */
final class PlainParts {
    /** A null or a blank went into the key. */
    @SuppressWarnings("serial")
    static final class Missing extends RuntimeException {
        Missing() {
            super(null, null, false, false);
        }
    }

    /** Its message names a type and a cure, and never the value. Whoever catches it knows whose key it is. */
    @SuppressWarnings("serial")
    static final class NotPlain extends RuntimeException {
        NotPlain(Class<?> type, @Nullable Class<?> holder) {
            super(
                    "has a " + type.getTypeName() + (holder == null ? "" : " inside a " + holder.getTypeName())
                            + ", which is not a plain part. " + (holder == null ? cure(type) : CURE_INSIDE),
                    null,
                    false,
                    false);
        }

        IllegalStateException in(String owner) {
            return new IllegalStateException("The key of " + owner + " " + getMessage() + ".");
        }
    }

    private static final String CURE_INSIDE =
            "List the plain parts, as in {#order.tenant, #order.id}, which renames the keys."
                    + " If the whole text is the same on every instance, return it from a method of your own, which keeps their spelling";

    private static final List<Class<?>> ORDERED =
            List.of(List.class, Deque.class, SortedSet.class, EnumSet.class, SortedMap.class, EnumMap.class);

    /** The JDK's other classes whose text is their value. */
    private static final List<Class<?>> TEXTS =
            List.of(CharSequence.class, URI.class, URL.class, Currency.class, Locale.class);

    private PlainParts() {}

    /** Throws {@link Missing} or {@link NotPlain}. It is for a value that is spelt by its name if it is an enum. */
    static void check(@Nullable Object value) {
        if (!(value instanceof Enum<?>)) {
            checkText(value, null);
        }
    }

    /** For a value that is spelt by its toString, as is all that a record or a collection holds. */
    private static void checkText(@Nullable Object value, @Nullable Class<?> holder) {
        if (value == null || (value instanceof String text && text.isBlank())) {
            throw new Missing();
        }
        Class<?> type = value.getClass();
        if (Contents.isPlain(type) && !(value instanceof Enum<?> && hasOwnText(type))) {
            return;
        }
        if (type.isRecord() && !hasOwnText(type) && Fields.of(type).complete()) {
            Fields.of(type).all().forEach(field -> checkText(Fields.read(field, value), type));
        } else if (value instanceof Collection<?> items && isOrdered(type) && readsAs(items, new ArrayList<>(items))) {
            items.forEach(item -> checkText(item, type));
        } else if (value instanceof Map<?, ?> map && isOrdered(type) && readsAs(map, new LinkedHashMap<>(map))) {
            map.keySet().forEach(name -> checkText(name, type));
            map.values().forEach(item -> checkText(item, type));
        } else {
            throw new NotPlain(type, holder);
        }
    }

    private static boolean readsAs(Object container, Object standard) {
        return container.toString().equals(standard.toString());
    }

    /** Throws {@link NotPlain} if no value of this declared type could be a part. */
    static void checkDeclared(Class<?> type) {
        if (type != Optional.class && isNeverPlain(type)) {
            throw new NotPlain(type, null);
        }
        for (RecordComponent component : type.isRecord() ? type.getRecordComponents() : new RecordComponent[0]) {
            if (isNeverPlain(component.getType())) {
                throw new NotPlain(component.getType(), type);
            }
        }
    }

    private static boolean isNeverPlain(Class<?> type) {
        if (type.isRecord()) {
            return hasOwnText(type);
        }
        // Interfaces, arrays and primitives count as abstract.
        boolean open = type == Object.class || (Modifier.isAbstract(type.getModifiers()) && type != Calendar.class);
        return !open && !Contents.isPlain(type) && !isOrdered(type);
    }

    /** Whether equal containers of this type list their contents in the same order. */
    static boolean isOrdered(Class<?> type) {
        return isAny(type, ORDERED);
    }

    /** Whether an expression may ask for the text of a value that is not plain. Like any method of the application's, it is trusted. */
    static boolean mayBeAskedForText(Class<?> type) {
        return isAny(type, TEXTS)
                || (hasOwnText(type) && !isAny(type, List.of(Date.class, Collection.class, Map.class)));
    }

    private static boolean hasOwnText(Class<?> type) {
        Method toString = requireNonNull(ReflectionUtils.findMethod(type, "toString"));
        // The compiler makes a record's toString final.
        return !Fields.isJdk(toString.getDeclaringClass())
                && !(type.isRecord() && Modifier.isFinal(toString.getModifiers()));
    }

    private static boolean isAny(Class<?> type, List<Class<?>> kinds) {
        return kinds.stream().anyMatch(kind -> kind.isAssignableFrom(type));
    }

    private static String cure(Class<?> type) {
        if (type.getName().equals("java.sql.Date")) {
            return "Add .toLocalDate(), which keeps the keys' spelling";
        }
        if (isAny(type, List.of(Date.class, Calendar.class))) {
            return "Its text depends on the time zone. Add .toInstant(), which renames the keys";
        }
        if (isAny(type, List.of(Collection.class, Map.class)) && !isOrdered(type)) {
            return "Its order can vary. Sort it with new java.util.Tree"
                    + (Map.class.isAssignableFrom(type) ? "Map" : "Set")
                    + "(...), which keeps the spelling of what was in order";
        }
        if (type == Optional.class) {
            return "Add .orElse(null)";
        }
        return mayBeAskedForText(type)
                ? "If its text hides no null and is the same on every instance, add .toString(), which keeps the keys' spelling."
                        + " Otherwise use its id"
                : "Use its id, or list its plain parts, as in {#order.tenant, #order.id}";
    }
}
