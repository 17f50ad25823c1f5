package dev.onceguard.method.finishing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.onceguard.method.json.Contents;
import dev.onceguard.method.json.Fields;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Bytes;
import dev.onceguard.store.Answer;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Each plain value of Micrometer's {@link ContextRegistry}, which is how a tenant travels. */
@CommonsLog
@RequiredArgsConstructor
final class CarriedValues implements Carried {
    private static final Pattern CREDENTIAL =
            Pattern.compile("(?i)token|bearer|auth(?!or$)|secret|passw|credential|session|cookie|jwt|api.?key");

    /** A text that is one, whatever it is called. */
    private static final Pattern SECRET = Pattern.compile("(?i)\"(Bearer |Basic |eyJ[\\w-]+\\.[\\w-]+\\.)");

    private static final Pattern FRAMEWORKS =
            Pattern.compile("(org\\.springframework|micrometer|io\\.micrometer|reactor|slf4j)\\..*");
    private static final Pattern TENANT = Pattern.compile("(?i)tenant");

    private final Set<String> reported = ConcurrentHashMap.newKeySet();
    private final JsonValues json;
    private final @Nullable ClassLoader loader;

    /** Those that the application has registered, but for any that is named like a credential. */
    static Stream<ThreadLocalAccessor<?>> accessors() {
        return ContextRegistry.getInstance().getThreadLocalAccessors().stream()
                .filter(accessor -> !FRAMEWORKS.matcher(nameOf(accessor)).matches() && !isCredential(nameOf(accessor)));
    }

    /** A package's name says nothing, and a tenant is never dropped for its name. */
    private static boolean isCredential(String name) {
        String own = name.substring(name.lastIndexOf('.') + 1);
        return CREDENTIAL.matcher(own).find() && !own.matches("(?i).*tenant(id|context|holder)?");
    }

    private static String nameOf(ThreadLocalAccessor<?> accessor) {
        return accessor.key() instanceof Class<?> type
                ? type.getName()
                : accessor.key().toString();
    }

    @Override
    public String name() {
        return "#context";
    }

    @Override
    public byte @Nullable [] take() {
        byte[] all = Bytes.of(out -> {
            for (ThreadLocalAccessor<?> accessor : accessors().toList()) {
                Object value = accessor.getValue();
                if (value == null) {
                    continue;
                }
                Class<?> type = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
                byte[] kept = isPlain(type) ? json.keepWhole(value, type).bytes() : null;
                if (kept == null || SECRET.matcher(new String(kept, UTF_8)).find()) {
                    leaveOut(nameOf(accessor), type);
                } else {
                    Bytes.writeTexts(out, nameOf(accessor), type.getName());
                    out.writeInt(kept.length);
                    out.write(kept);
                }
            }
        });
        return all.length == 0 ? null : all;
    }

    /** Throws if it may say who the tenant is. */
    private void leaveOut(String name, Class<?> type) {
        String problemAndCure = "finishWithin cannot give the background the context value " + name
                + ". Register what the work needs of it as a text, a number, a UUID, an enum or a record of those, with no credential";
        Assert.isTrue(
                !TENANT.matcher(name + type.getSimpleName() + Fields.of(type).names())
                        .find(),
                problemAndCure);
        if (reported.add(name)) {
            log.warn(problemAndCure + ".");
        }
    }

    /** Its class is stored by name, so only one that does nothing but hold values is ever made. */
    private static boolean isPlain(Class<?> type) {
        return Contents.isPlain(type)
                || (type.isRecord() && Stream.of(type.getRecordComponents()).allMatch(CarriedValues::isPlain));
    }

    private static boolean isPlain(RecordComponent part) {
        Class<?> item = part.getType() == List.class || part.getType() == Set.class
                ? ResolvableType.forType(part.getGenericType()).getGeneric().toClass()
                : part.getType();
        return Contents.isPlain(ClassUtils.resolvePrimitiveIfNecessary(item)) && !isCredential(part.getName());
    }

    @Override
    public Runnable give(byte @Nullable [] taken) {
        Map<Object, Object> values = new HashMap<>();
        for (ByteBuffer in = ByteBuffer.wrap(taken == null ? new byte[0] : taken); in.hasRemaining(); ) {
            String name = Bytes.text(in);
            Class<?> type = ClassUtils.resolveClassName(Bytes.text(in), loader);
            Answer kept = new Answer(Bytes.take(in, in.getInt()));
            // Without it, the work would go on for the default tenant.
            ThreadLocalAccessor<?> accessor = accessors()
                    .filter(each -> nameOf(each).equals(name) && isPlain(type))
                    .findFirst()
                    .orElseThrow(() ->
                            new IllegalArgumentException("The context value " + name + " is no longer registered"));
            values.put(accessor.key(), requireNonNull(json.recall(kept, type)));
        }
        List<Runnable> restore = new ArrayList<>();
        accessors()
                .filter(accessor -> values.containsKey(accessor.key()))
                .forEach(accessor -> restore.add(set(accessor, requireNonNull(values.get(accessor.key())))));
        return () -> restore.forEach(Runnable::run);
    }

    @SuppressWarnings("unchecked") // The value is of the class that this accessor gave.
    private static <V> Runnable set(ThreadLocalAccessor<V> accessor, Object value) {
        V before = accessor.getValue();
        accessor.setValue((V) value);
        return before == null ? accessor::restore : () -> accessor.restore(before);
    }
}
