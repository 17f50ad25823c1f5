package dev.onceguard.method.json;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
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
     * Whether an operator's JSON has no misspelt member, which would show as one that the type lacks beside one that it wants.
     * Either alone is harmless: a provider's JSON has more members than the type, and null ones are often left out.
     */
    static boolean fits(@Nullable Object given, @Nullable Object read) {
        if (given instanceof Map<?, ?> one && read instanceof Map<?, ?> other) {
            return (one.keySet().containsAll(other.keySet()) || other.keySet().containsAll(one.keySet()))
                    && one.entrySet().stream().allMatch(member -> fits(member.getValue(), other.get(member.getKey())));
        }
        return !(given instanceof List<?> one && read instanceof List<?> other)
                || IntStream.range(0, Math.min(one.size(), other.size())).allMatch(i -> fits(one.get(i), other.get(i)));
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
