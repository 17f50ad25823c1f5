package dev.onceguard.method.json;

import java.lang.reflect.Type;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * A place inside a result, and what is declared of it. Its path may be logged: it has the names of fields, and no key or index.
 *
 * @param type is found only on demand, as most results never need it
 * @param without the fields that an annotation leaves out of the value here
 */
record Place(@Nullable Place parent, String step, Supplier<ResolvableType> type, Set<String> without) {
    static final String ROOT = "result";
    private static final String ITEM = "[]";

    static Place root(Type type) {
        return new Place(null, ROOT, () -> ResolvableType.forType(type), Set.of());
    }

    /** Spells a step of Jackson's path, whose name may be data: a map's key, or a member for an any-setter. */
    static String step(@Nullable Object owner, @Nullable String name) {
        if (owner == null || name == null || owner instanceof Map<?, ?>) {
            return ITEM;
        }
        Class<?> type = owner instanceof Class<?> named ? named : owner.getClass();
        return ReflectionUtils.findField(type, name) == null ? ITEM : "." + name;
    }

    Place field(Fields.Stored stored) {
        return new Place(
                this,
                "." + stored.field().getName(),
                () -> ResolvableType.forField(stored.field(), type.get()),
                stored.without());
    }

    /** The place of one of the {@link Contents} of the container that is here. A map's entry shares the map's place. */
    Place item(Object container, int index) {
        return container instanceof Map<?, ?> ? this : new Place(this, ITEM, () -> itemType(container, index), without);
    }

    private ResolvableType itemType(Object container, int index) {
        ResolvableType declared = type.get();
        if (container instanceof Map.Entry<?, ?>) {
            return (Map.class.isAssignableFrom(declared.toClass()) ? declared.asMap() : declared).getGeneric(index);
        }
        if (container instanceof Object[]) {
            return declared.getComponentType();
        }
        return (container instanceof Iterable<?> ? declared.as(Iterable.class) : declared).getGeneric(0);
    }

    String path() {
        return parent == null ? step : parent.path() + step;
    }
}
