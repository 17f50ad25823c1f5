package dev.onceguard.method.finishing;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.security.Principal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Says at start-up whether a parameter's type can be stored and read back. Whether each value does is seen as it comes. */
public final class PlainData {
    /** The JDK's and Spring's own types are plain only if they are values. Those of an application are judged by their fields. */
    private static final Pattern PLATFORM = Pattern.compile("(java|javax|jakarta|org\\.springframework)\\..*");

    /** Jackson knows how to read its own types, such as JsonNode. */
    private static final Pattern JACKSON = Pattern.compile("(tools|com\\.fasterxml)\\.jackson\\..*");

    private PlainData() {}

    /** Returns the first type within this one that is no plain data, or null. */
    static @Nullable Class<?> obstacleIn(Type parameter, Predicate<Class<?>> readByApplication) {
        return parameter == Principal.class
                ? null
                : parameter == Object.class
                        ? Object.class
                        : obstacleIn(ResolvableType.forType(parameter), new HashSet<>(), readByApplication);
    }

    private static @Nullable Class<?> obstacleIn(
            ResolvableType type, Set<Type> seen, Predicate<Class<?>> readByApplication) {
        Class<?> raw = type.toClass();
        if (raw == Object.class || !seen.add(type.getType()) || isIn(JACKSON, raw)) {
            return null;
        }
        if (!type.isArray() && !isValue(raw)) {
            boolean open = Modifier.isAbstract(raw.getModifiers());
            if (isLogin(raw) || isIn(PLATFORM, raw) || (open && !isJacksons(raw))) {
                return open && !isLogin(raw) && readByApplication.test(raw) ? null : raw;
            }
        }
        return partsOf(type, field -> !isJacksons(field))
                .map(part -> obstacleIn(part, seen, readByApplication))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Returns the first JPA entity within this type, or null. */
    public static @Nullable Class<?> entityIn(Type type) {
        Set<Type> seen = new HashSet<>();
        Deque<ResolvableType> due = new ArrayDeque<>(List.of(ResolvableType.forType(type)));
        while (!due.isEmpty()) {
            ResolvableType next = due.remove();
            if (isEntity(next.toClass())) {
                return next.toClass();
            }
            if (seen.add(next.getType())) {
                partsOf(next, field -> true).forEach(due::add);
            }
        }
        return null;
    }

    /** Returns the first JPA entity that a lambda of this class has captured itself, or null. */
    public static @Nullable Class<?> entityHeldBy(Class<?> lambda) {
        return Stream.of(lambda.getDeclaredFields())
                .<Class<?>>map(Field::getType)
                .filter(PlainData::isEntity)
                .findFirst()
                .orElse(null);
    }

    private static boolean isEntity(Class<?> type) {
        return MergedAnnotations.from(type).isPresent("jakarta.persistence.Entity");
    }

    private static Stream<ResolvableType> partsOf(ResolvableType type, Predicate<Field> wanted) {
        if (type.isArray() || isValue(type.toClass())) {
            return type.isArray() ? Stream.of(type.getComponentType()) : Stream.of(type.getGenerics());
        }
        List<ResolvableType> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(
                type.toClass(),
                field -> fields.add(ResolvableType.forField(field, type)),
                field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                        && !field.isSynthetic()
                        && wanted.test(field)
                        && !isIn(PLATFORM, field.getDeclaringClass()));
        return fields.stream();
    }

    private static boolean isValue(Class<?> type) {
        return ClassUtils.isSimpleValueType(type)
                || type == Optional.class
                || type.getPackageName().equals("java.time")
                || (type.getPackageName().equals("java.util")
                        && (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)));
    }

    /** It may hold a password or a token. */
    private static boolean isLogin(Class<?> type) {
        return Principal.class.isAssignableFrom(type)
                || ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                        .anyMatch(own -> own.getName().startsWith("org.springframework.security."));
    }

    /** Whether an annotation tells Jackson what to do with it. */
    private static boolean isJacksons(AnnotatedElement element) {
        return Stream.of(element.getAnnotations()).anyMatch(annotation -> isIn(JACKSON, annotation.annotationType()));
    }

    private static boolean isIn(Pattern packages, Class<?> type) {
        return packages.matcher(type.getName()).matches();
    }
}
