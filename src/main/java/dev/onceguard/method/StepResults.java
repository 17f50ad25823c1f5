package dev.onceguard.method;

import java.lang.reflect.Type;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;

/** Warns of a step that returns a JPA entity. It may come back whole, and still not serve a retry. */
@CommonsLog
final class StepResults {
    private final Set<Type> tried = ConcurrentHashMap.newKeySet();

    void check(Type type, @Nullable Object result) {
        if (result == null || !tried.add(type)) {
            return;
        }
        if (isEntity(ResolvableType.forType(type))) {
            log.warn(
                    "A step returns a JPA entity, in " + type.getTypeName()
                            + ". A retry gets a detached copy, whose changes"
                            + " are never written. Return its id or a record, and load the entity in the step that changes it.");
        }
    }

    private static boolean isEntity(ResolvableType type) {
        return Stream.concat(Stream.of(type), Stream.of(type.getGenerics()))
                .anyMatch(each -> MergedAnnotations.from(each.toClass()).isPresent("jakarta.persistence.Entity"));
    }
}
