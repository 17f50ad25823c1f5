package dev.onceguard.method.json;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The state of a class's objects. It is read from fields, because a getter may hide some or load more.
 *
 * @param all the instance fields outside the JDK's classes
 * @param stored those that are not marked as not to be stored
 * @param complete whether the objects have no state besides these fields
 */
public record Fields(List<Field> all, List<Field> stored, boolean complete) {
    // Annotations are found by name, as Jackson is optional.
    private static final String JACKSON = "com.fasterxml.jackson.annotation.";

    private static final ClassValue<Fields> KNOWN = new ClassValue<>() {
        @Override
        protected Fields computeValue(Class<?> type) {
            return find(type);
        }
    };

    public static Fields of(Class<?> type) {
        return KNOWN.get(type);
    }

    public static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader().equals(ClassLoader.getPlatformClassLoader());
    }

    public static @Nullable Object read(Field field, Object owner) {
        return ReflectionUtils.getField(field, owner);
    }

    public List<String> names() {
        return all.stream().map(Field::getName).toList();
    }

    /** All but the transient ones. What Jackson is told to leave out of an argument, the work may still read. */
    List<Field> lasting() {
        return all.stream()
                .filter(field -> !Modifier.isTransient(field.getModifiers()))
                .toList();
    }

    /** The names of the stored fields that hold null. */
    List<String> nulls(Object owner) {
        return stored.stream()
                .filter(field -> read(field, owner) == null)
                .map(Field::getName)
                .toList();
    }

    /** What the stored fields hold. */
    static List<?> values(Object owner) {
        List<@Nullable Object> values = new ArrayList<>();
        of(owner.getClass()).stored.forEach(field -> values.add(read(field, owner)));
        return values;
    }

    /**
     * Whether the class has state, and Jackson writes it as {@code {}}. Once it shows a property, what it leaves out is taken for
     * its author's choice: a cache, or the time when it was made.
     */
    static boolean hidesState(Class<?> type, Predicate<Class<?>> hasProperties) {
        Fields fields = of(type);
        return fields.complete && !fields.stored.isEmpty() && !hasProperties.test(type);
    }

    private static Fields find(Class<?> type) {
        List<Field> all = new ArrayList<>();
        boolean complete = !isJdk(type);
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) || field.isSynthetic()) {
                    continue;
                }
                if (!isJdk(owner) && field.trySetAccessible()) {
                    all.add(field);
                } else {
                    complete = false;
                }
            }
        }
        List<Field> stored = new ArrayList<>();
        for (Field field : all) {
            List<MergedAnnotations> marks = marksOf(type, field);
            if (!Modifier.isTransient(field.getModifiers())
                    && marks.stream().noneMatch(Fields::isMarked)
                    && !annotations(field.getType()).isPresent(JACKSON + "JsonIgnoreType")
                    && !isLeftOut(annotations(type), field, marks)) {
                stored.add(field);
            }
        }
        return new Fields(List.copyOf(all), List.copyOf(stored), complete);
    }

    /** The annotations of a field and of its accessors, which Jackson takes together. */
    private static List<MergedAnnotations> marksOf(Class<?> type, Field field) {
        String name = StringUtils.capitalize(field.getName());
        List<MergedAnnotations> marks = new ArrayList<>(List.of(annotations(field)));
        for (String accessor : List.of("get" + name, "is" + name, field.getName())) {
            Method method = ReflectionUtils.findMethod(type, accessor);
            if (method != null) {
                marks.add(annotations(method));
            }
        }
        return marks;
    }

    private static boolean isMarked(MergedAnnotations marks) {
        MergedAnnotation<Annotation> ignore = marks.get(JACKSON + "JsonIgnore");
        return (ignore.isPresent() && ignore.getBoolean("value"))
                || marks.isPresent(JACKSON + "JsonBackReference")
                || marks.isPresent("java.beans.Transient")
                || marks.get(JACKSON + "JsonProperty")
                        .getValue("access")
                        .filter(access -> access.toString().equals("WRITE_ONLY"))
                        .isPresent();
    }

    private static boolean isLeftOut(MergedAnnotations ofClass, Field field, List<MergedAnnotations> marks) {
        String name = names(marks, "JsonProperty").stream()
                .filter(StringUtils::hasText)
                .findFirst()
                .orElse(field.getName());
        List<String> only = names(List.of(ofClass), "JsonIncludeProperties");
        return names(List.of(ofClass), "JsonIgnoreProperties").contains(name)
                || (!only.isEmpty() && !only.contains(name));
    }

    private static List<String> names(List<MergedAnnotations> marks, String annotation) {
        return marks.stream()
                .flatMap(mark -> mark.get(JACKSON + annotation).getValue("value", String[].class).stream())
                .flatMap(Stream::of)
                .toList();
    }

    private static MergedAnnotations annotations(AnnotatedElement element) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY);
    }
}
