package dev.onceguard.method.json;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares stored JSON with what the value that was read from it writes, both as maps and lists. The first value is gone by
 * then, and its class may have changed.
 */
final class SameJson {
    private SameJson() {}

    /** Each member must have its old value. An array may have another order only if the value has an unordered set to explain that. */
    static boolean test(@Nullable Object stored, @Nullable Object again, @Nullable Object value) {
        return Objects.equals(stored, again)
                || (holdsSet(value) && Objects.equals(withoutOrder(stored), withoutOrder(again)));
    }

    /**
     * The path at which an operator's JSON is not what the work would get, or null if there is none. That is a member which is missing, or a number that has been cut. A provider's JSON may have more members.
     */
    static @Nullable String misfit(@Nullable Object given, @Nullable Object read, @Nullable Object value) {
        String path = misfit(given, read);
        if (path != null || value == null || !(given instanceof Map<?, ?> members)) {
            return path;
        }
        // A type may leave its nulls out of what it writes, and may rename its members, so they are counted.
        List<String> nulls = Fields.of(value.getClass()).nulls(value);
        return nulls.size() <= members.values().stream().filter(Objects::isNull).count()
                ? null
                : "."
                        + nulls.stream()
                                .filter(name -> !members.containsKey(name))
                                .findFirst()
                                .orElse("*");
    }

    private static @Nullable String misfit(@Nullable Object given, @Nullable Object read) {
        if (given instanceof Map<?, ?> one && read instanceof Map<?, ?> other) {

            return first(other.entrySet().stream()
                    .map(member -> one.containsKey(member.getKey())
                            ? within(shown(member.getKey()), misfit(one.get(member.getKey()), member.getValue()))
                            : shown(member.getKey())));
        }
        if (given instanceof List<?> one && read instanceof List<?> other) {
            return first(IntStream.range(0, Math.min(one.size(), other.size()))
                    .mapToObj(i -> within("[" + i + "]", misfit(one.get(i), other.get(i)))));
        }
        return given instanceof Number one
                        && read instanceof Number other
                        && new BigDecimal(one.toString()).compareTo(new BigDecimal(other.toString())) != 0
                ? ""
                : null;
    }

    /** The key of a map may be a customer's data, so only what looks like a member's name is shown. */
    static String shown(Object member) {
        return member.toString().matches("[A-Za-z_]{1,40}\\d{0,2}") ? "." + member : ".*";
    }

    private static @Nullable String within(String part, @Nullable String path) {
        return path == null ? null : part + path;
    }

    private static @Nullable String first(Stream<@Nullable String> paths) {
        return paths.filter(Objects::nonNull).findFirst().orElse(null);
    }

    /** The JSON without the members that the model lacks. */
    static @Nullable Object trimmed(@Nullable Object json, @Nullable Object model) {
        if (json instanceof Map<?, ?> object && model instanceof Map<?, ?> wanted) {
            Map<Object, @Nullable Object> members = new HashMap<>();
            object.keySet().stream()
                    .filter(wanted::containsKey)
                    .forEach(name -> members.put(name, trimmed(object.get(name), wanted.get(name))));
            return members;
        }
        if (json instanceof List<?> array && model instanceof List<?> wanted && array.size() == wanted.size()) {
            return IntStream.range(0, array.size())
                    .mapToObj(i -> trimmed(array.get(i), wanted.get(i)))
                    .toList();
        }
        return json;
    }

    private static @Nullable Object withoutOrder(@Nullable Object json) {
        if (json instanceof Map<?, ?> object) {
            Map<Object, @Nullable Object> members = new HashMap<>();
            object.forEach((name, member) -> members.put(name, withoutOrder(member)));
            return members;
        }
        if (json instanceof List<?> array) {
            Map<@Nullable Object, Integer> counts = new HashMap<>();
            array.forEach(item -> counts.merge(withoutOrder(item), 1, Integer::sum));
            return List.of(counts);
        }
        return json;
    }

    private static boolean holdsSet(@Nullable Object value) {
        return Contents.anyWithin(
                Collections.singleton(value),
                Fields::values,
                part -> part instanceof Set<?> && !Contents.keepsOrder(part));
    }
}
