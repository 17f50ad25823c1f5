package dev.onceguard.method;

import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Currency;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Digests arguments of any type, which nobody has offered for that. So it reads fields and calls no getter: it consumes no
 * stream, and loads no lazy entity.
 */
public final class ArgumentDigest {
    private static final int DEEPEST = 32;
    private static final int MOST_VALUES = 10_000;

    /** Empty for a class whose state cannot be seen, as with most of the JDK's. */
    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(type, fields::add, field -> !Modifier.isStatic(field.getModifiers()));
            return fields.stream().allMatch(Field::trySetAccessible) ? fields : List.of();
        }
    };

    private int values;

    private ArgumentDigest() {}

    /** Returns null if they hold something that cannot be read, or a cycle, or too much. */
    public static @Nullable String of(@Nullable Object[] arguments) {
        Digester digester = new Digester();
        try {
            return new ArgumentDigest().add(digester, arguments, 0)
                    ? digester.finish().text()
                    : null;
        } catch (IOException | IllegalAccessException | RuntimeException | LinkageError unreadable) {
            return null;
        }
    }

    private boolean add(Digester to, @Nullable Object value, int depth) throws IOException, IllegalAccessException {
        if (depth > DEEPEST || ++values > MOST_VALUES) {
            return false;
        }
        if (value == null || isText(value.getClass())) {
            to.tag(value == null ? '0' : '"')
                    .text(value instanceof Enum<?> constant ? constant.name() : String.valueOf(value));
            return true;
        }
        if (value instanceof byte[] bytes) {
            to.tag('b').length(bytes.length).rest(new ByteArrayInputStream(bytes));
            return true;
        }
        Collection<?> parts = partsOf(value);
        if (parts == null) {
            return false;
        }
        boolean container = isContainer(value);
        to.tag('[').text(container ? "" : value.getClass().getSimpleName()).length(parts.size());
        if (container && (value instanceof Set || value instanceof Map)) {
            return addInAnyOrder(to, parts, depth + 1);
        }
        for (Object part : parts) {
            if (!add(to, part, depth + 1)) {
                return false;
            }
        }
        return true;
    }

    private boolean addInAnyOrder(Digester to, Collection<?> parts, int depth)
            throws IOException, IllegalAccessException {
        Digester each = new Digester();
        long sum = 0;
        for (Object part : parts) {
            if (!add(each, part, depth)) {
                return false;
            }
            sum += each.finish().high();
        }
        to.digest(new Digest(sum, 0));
        return true;
    }

    private static boolean isText(Class<?> type) {
        return ClassUtils.isSimpleValueType(type)
                || type == UUID.class
                || type == Currency.class
                || type.getPackageName().equals("java.time");
    }

    /** Only the JDK's are asked for their contents. Another may fetch them. */
    private static boolean isContainer(Object value) {
        return value.getClass().getName().startsWith("java.util.");
    }

    private static @Nullable Collection<?> partsOf(Object value) throws IllegalAccessException {
        if (isContainer(value)) {
            return contentsOf(value);
        }
        List<@Nullable Object> parts = new ArrayList<>();
        if (value.getClass().isArray()) {
            // One more than can be read is enough.
            for (int i = 0; i < Array.getLength(value) && i <= MOST_VALUES; i++) {
                parts.add(Array.get(value, i));
            }
            return parts;
        }
        for (Field field : FIELDS.get(value.getClass())) {
            parts.add(field.get(value));
        }
        return parts.isEmpty() ? null : parts;
    }

    private static @Nullable Collection<?> contentsOf(Object container) {
        if (container instanceof Map<?, ?> map) {
            return map.entrySet();
        }
        if (container instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        }
        if (container instanceof Optional<?> optional) {
            return optional.stream().toList();
        }
        return container instanceof Collection<?> items ? items : null;
    }
}
