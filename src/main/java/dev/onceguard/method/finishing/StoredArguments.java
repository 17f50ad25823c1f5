package dev.onceguard.method.finishing;

import dev.onceguard.IdempotencyException;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.method.key.ParameterNames;
import dev.onceguard.record.Bytes;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** The arguments of one method as a record holds them. They go by name, so that two which change places are not mixed up. */
final class StoredArguments {
    /** A login, as far as the background knows it. */
    private record NamedPrincipal(String name) implements Principal {
        @Override
        public String getName() {
            return name;
        }
    }

    record Parameter(String name, Type type, MethodParameter declared) {
        private static final String WEB = "org.springframework.web.bind.annotation.";

        boolean isBody() {
            return annotations()
                    .anyMatch(annotation -> annotation.getType().getName().equals(WEB + "RequestBody"));
        }

        private Stream<MergedAnnotation<Annotation>> annotations() {
            return MergedAnnotations.from(declared.getParameterAnnotations()).stream()
                    .filter(annotation -> annotation.getType().getName().startsWith(WEB));
        }

        /** What a request without it would give. It throws if it must be there. */
        @Nullable
        Object whenAbsent() {
            // Spring's own word for "no default" is a text of several lines.
            String usual = annotations()
                    .flatMap(annotation -> annotation.getValue("defaultValue", String.class).stream())
                    .filter(text -> !text.contains("\n"))
                    .findFirst()
                    .orElse(null);
            Assert.isTrue(usual == null || !usual.matches(".*[$#]\\{.*"), "Its default is an expression");
            Assert.isTrue(
                    usual != null
                            || declared.isOptional()
                            || type == Principal.class
                            || annotations()
                                    .anyMatch(annotation ->
                                            annotation.getValue("required").equals(Optional.of(false))),
                    "It must be there");
            return DefaultConversionService.getSharedInstance()
                    .convert(usual, TypeDescriptor.valueOf(String.class), new TypeDescriptor(declared));
        }
    }

    private final JsonValues json;
    private final List<Carried> carried;
    final List<Parameter> parameters;

    /** For messages. */
    final String method;

    StoredArguments(WorkMethod work, JsonValues json, List<Carried> carried) {
        this.json = json;
        this.carried = carried;
        this.method = ClassUtils.getQualifiedMethodName(work.method(), work.beanClass());
        String[] names = new ParameterNames().getParameterNames(work.method());
        MethodParameter[] declared = new AnnotatedMethod(work.method()).getMethodParameters();
        Type[] types = work.method().getGenericParameterTypes();
        this.parameters = IntStream.range(0, types.length)
                .mapToObj(i -> new Parameter(
                        names == null ? "p" + i : names[i],
                        GenericTypeResolver.resolveType(types[i], work.beanClass()),
                        declared[i]))
                .toList();
    }

    /** For a call with these arguments, which stored ones replace in the array itself. It throws if they cannot be stored. */
    Resumable ofCall(@Nullable Object[] arguments, ToIntFunction<@Nullable Object> status) {
        return new Resumable(write(arguments), stored -> read(stored, arguments) != null, status);
    }

    /** For a call that has no arguments until stored ones fill the array. Its thread then gets all that is carried, and what takes that back is passed on. */
    Resumable toFill(@Nullable Object[] arguments, ToIntFunction<@Nullable Object> status, Consumer<Runnable> atEnd) {
        Predicate<Answer> use = stored -> {
            Map<String, byte[]> byName = read(stored, arguments);
            try {
                if (byName != null) {
                    carried.forEach(each -> atEnd.accept(each.give(byName.get(each.name()))));
                }
                return byName != null;
            } catch (IllegalArgumentException | IdempotencyException unreadable) {
                return false;
            }
        };
        return new Resumable(Answer.NONE, use, status);
    }

    private Answer write(@Nullable Object[] arguments) {
        Map<String, byte[]> byName = new LinkedHashMap<>();
        for (int i = 0; i < arguments.length; i++) {
            byName.put(
                    parameters.get(i).name(),
                    keep(parameters.get(i), arguments[i]).bytes());
        }
        carried.forEach(each -> byName.compute(each.name(), (name, none) -> each.take()));
        byte[] bytes = Bytes.of(out -> {
            out.writeByte(byName.size());
            for (Map.Entry<String, byte[]> value : byName.entrySet()) {
                Bytes.writeTexts(out, value.getKey());
                out.writeInt(value.getValue().length);
                out.write(value.getValue());
            }
        });
        json.requireKeepable(bytes.length);
        return new Answer(bytes);
    }

    private Answer keep(Parameter parameter, @Nullable Object value) {
        try {
            return parameter.type() == Principal.class
                    ? json.keepWhole(value == null ? null : ((Principal) value).getName(), String.class)
                    : json.keepWhole(value, parameter.type());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "finishWithin cannot store the argument " + parameter.name() + " of " + method + ": it "
                            + e.getMessage()
                            + ". Pass a record of plain values with exact types, and mark no field as write-only or ignored.",
                    e);
        }
    }

    /** Returns all that is stored. Unless each parameter can be read, it returns null and leaves the array as it is. */
    private @Nullable Map<String, byte[]> read(Answer stored, @Nullable Object[] arguments) {
        Map<String, byte[]> byName = new HashMap<>();
        @Nullable Object[] values = new Object[arguments.length];
        try {
            ByteBuffer in = ByteBuffer.wrap(stored.bytes());
            for (int count = Byte.toUnsignedInt(in.get()); count > 0; count--) {
                byName.put(Bytes.text(in), Bytes.take(in, in.getInt()));
            }
            Set<String> names = parameters.stream().map(Parameter::name).collect(Collectors.toSet());
            // To gain one and lose another may be to rename it.
            Assert.isTrue(
                    byName.keySet().containsAll(names)
                            || byName.keySet().stream().allMatch(name -> name.startsWith("#") || names.contains(name)),
                    "It has gained and lost parameters");
            for (int i = 0; i < values.length; i++) {
                byte[] kept = byName.get(parameters.get(i).name());
                values[i] = kept == null ? parameters.get(i).whenAbsent() : recall(parameters.get(i), new Answer(kept));
            }
        } catch (BufferUnderflowException
                | IllegalArgumentException
                | ConversionException
                | IdempotencyException unreadable) {
            return null;
        }
        System.arraycopy(values, 0, arguments, 0, values.length);
        return byName;
    }

    private @Nullable Object recall(Parameter parameter, Answer kept) {
        if (parameter.type() != Principal.class) {
            return json.recall(kept, parameter.type());
        }
        return json.recall(kept, String.class) instanceof String name ? new NamedPrincipal(name) : null;
    }
}
