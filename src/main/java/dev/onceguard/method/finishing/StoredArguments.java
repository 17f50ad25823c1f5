package dev.onceguard.method.finishing;

import dev.onceguard.IdempotencyException;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.method.key.ParameterNames;
import dev.onceguard.record.Bytes;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.lang.reflect.Type;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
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

    record Parameter(String name, Type type) {}

    private final JsonValues json;
    private final List<Carried> carried;
    final List<Parameter> parameters;

    /** The name by which every instance knows the method. */
    final String method;

    StoredArguments(WorkMethod work, JsonValues json, List<Carried> carried) {
        this.json = json;
        this.carried = carried;
        this.method = ClassUtils.getQualifiedMethodName(work.method(), work.beanClass());
        String[] names = new ParameterNames().getParameterNames(work.method());
        Type[] types = work.method().getGenericParameterTypes();
        this.parameters = IntStream.range(0, types.length)
                .mapToObj(i -> new Parameter(
                        names == null ? "p" + i : names[i],
                        GenericTypeResolver.resolveType(types[i], work.beanClass())))
                .toList();
    }

    /** For a call with these arguments, which stored ones replace in the array itself. It throws if they cannot be stored. */
    Resumable ofCall(@Nullable Object[] arguments, ToIntFunction<@Nullable Object> status) {
        return new Resumable(method, write(arguments), stored -> read(stored, arguments) != null, status);
    }

    /** For a call that has no arguments until stored ones fill the array. Its thread then gets all that is carried, and what takes that back is passed on. */
    Resumable toFill(@Nullable Object[] arguments, ToIntFunction<@Nullable Object> status, Consumer<Runnable> atEnd) {
        Predicate<Answer> use = stored -> {
            Map<String, byte[]> byName = read(stored, arguments);
            if (byName != null) {
                carried.forEach(each -> atEnd.accept(each.give(byName.get(each.name()))));
            }
            return byName != null;
        };
        return new Resumable(method, Answer.NONE, use, status);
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
                            + e.getMessage() + ". Pass a record of plain values with exact types.",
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
            for (int i = 0; i < values.length; i++) {
                values[i] = recall(
                        parameters.get(i),
                        new Answer(byName.getOrDefault(parameters.get(i).name(), new byte[0])));
            }
        } catch (BufferUnderflowException | IdempotencyException unreadable) {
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
