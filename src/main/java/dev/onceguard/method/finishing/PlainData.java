package dev.onceguard.method.finishing;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Says at start-up whether a parameter's type can be stored and read back. Whether each value does is seen as it comes. */
final class PlainData {
    /** The JDK's and Spring's own types are plain only if they are values. Those of an application are judged by their fields. */
    private static final Pattern PLATFORM = Pattern.compile("(java|javax|jakarta|org\\.springframework)\\..*");

    /** Jackson knows how to read its own types, such as JsonNode. */
    private static final Pattern JACKSON = Pattern.compile("(tools|com\\.fasterxml)\\.jackson\\..*");

    private PlainData() {}

    /** Returns the first type within this one that is no plain data, or null. */
    static @Nullable Class<?> obstacleIn(Type parameter) {
        return parameter == Principal.class
                ? null
                : parameter == Object.class
                        ? Object.class
                        : obstacleIn(ResolvableType.forType(parameter), new HashSet<>());
    }

    private static @Nullable Class<?> obstacleIn(ResolvableType type, Set<Type> seen) {
        Class<?> raw = type.toClass();
        if (raw == Object.class || !seen.add(type.getType()) || isIn(JACKSON, raw)) {
            return null;
        }
        if (type.isArray()) {
            return obstacleIn(type.getComponentType(), seen);
        }
        Stream<ResolvableType> parts = Stream.of(type.getGenerics());
        if (!isValue(raw)) {
            if (isIn(PLATFORM, raw) || isLogin(raw) || (Modifier.isAbstract(raw.getModifiers()) && !isJacksons(raw))) {
                return raw;
            }
            List<ResolvableType> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    raw,
                    field -> fields.add(ResolvableType.forField(field, type)),
                    field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                            && !field.isSynthetic()
                            && !isJacksons(field)
                            && !isIn(PLATFORM, field.getDeclaringClass()));
            parts = fields.stream();
        }
        return parts.map(part -> obstacleIn(part, seen))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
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
