package dev.onceguard.method.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.json.PlainMapping.Fractions;
import dev.onceguard.run.Causes;
import dev.onceguard.steps.StoredValues;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Stores a method's result as JSON, and reads it back by its declared type. */
@CommonsLog
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class JsonValues implements StoredValues {
    public static final String MISSING =
            "its result or fingerprint is stored as JSON, and there is no Jackson. Add spring-boot-starter-json";

    /** The first byte of a result that the work returned, and of one that an operator gave. */
    private static final byte RETURNED = 'J';

    private static final byte GIVEN = 'G';

    /** Version 0.3.0 let an operator leave members out, so what it has stored is taken as it reads. */
    private static final byte GIVEN_LOOSELY = 'O';

    /** How either Jackson names the members that lead to a failure. */
    private static final Pattern MEMBER = Pattern.compile("\\[\"([\\w$-]{1,64})\"]");

    /** Takes the place of RETURNED if the result comes back whole only with {@link Fractions#DOUBLE}. */
    private static final byte RETURNED_DOUBLES = 'F';

    /** Takes its place if the result comes back whole only through the application's own mapper. */
    private static final byte BY_APPLICATION = 'A';

    /** For these, a stored null stands for the empty one. */
    private static final Set<Class<?>> OPTIONALS =
            Set.of(Optional.class, OptionalInt.class, OptionalLong.class, OptionalDouble.class);

    private final SingletonSupplier<Optional<JsonMapping>> mapping =
            SingletonSupplier.of(() -> Optional.ofNullable(JsonMapping.find()));
    private final Set<Type> reported = ConcurrentHashMap.newKeySet();
    /** The budget cannot measure a copy's objects, so few large ones are made at once. More would only share the same cores. */
    private final Semaphore largeCopies = new Semaphore(Runtime.getRuntime().availableProcessors());

    private final int sizeLimit;
    private final BufferBudget budget;

    /** Asked for only once a value has failed with ours. */
    private final Supplier<Optional<PlainMapping>> applications;

    /** For an application with no mapper of its own. */
    public JsonValues(int sizeLimit, BufferBudget budget) {
        this(sizeLimit, budget, Optional::empty);
    }

    public static JsonValues of(int sizeLimit, BufferBudget budget, BeanFactory beans) {
        return new JsonValues(sizeLimit, budget, SingletonSupplier.of(() -> ApplicationMapping.find(beans)));
    }

    /** Whether the application's own mapper knows how to make one, as it may for an interface. */
    public boolean isReadByApplication(Class<?> type) {
        try {
            return applications.get().isPresent()
                    && applications.get().get().read(new byte[] {'{', '}'}, 0, type, Fractions.DOUBLE) != null;
        } catch (IOException | RuntimeException e) {
            return !e.getClass().getSimpleName().equals("InvalidDefinitionException");
        }
    }

    @Override
    public BufferBudget.Account openAccount() {
        return budget.open();
    }

    public boolean isAvailable() {
        return mapping.obtain().isPresent();
    }

    private JsonMapping mapping() {
        return mapping.obtain().orElseThrow(() -> new IllegalStateException(MISSING));
    }

    @SneakyThrows(IOException.class)
    public Digest digest(@Nullable Object value) {
        return mapping().digest(value);
    }

    /** Returns no answer unless a replay would equal the value. Only now, with the value at hand, can that be known. */
    @Override
    public Answer keep(@Nullable Object value, Type type, BufferBudget.Account account) {
        if (value == null) {
            return OPTIONALS.contains(ResolvableType.forType(type).toClass()) ? Answer.NONE : Answer.NULL;
        }
        try {
            return whole("result", value, type, Fields::stored, mapper -> {
                Buffer json = new Buffer(account, sizeLimit);
                mapper.write(value, json);
                return json.toAnswer(new byte[1]);
            });
        } catch (IdempotencyException tooLarge) {
            log.warn("A " + value.getClass().getName() + " is too large to keep, so repeats will get duplicate");
        } catch (IllegalArgumentException e) {
            if (reported.add(type)) {
                log.error(
                        "A result of the type " + type.getTypeName() + " " + e.getMessage()
                                + ", so repeats will get duplicate."
                                + " Return a record of plain values with exact types, and mark with @JsonIgnore what need not be stored.");
            }
        }
        return Answer.NONE;
    }

    /** As {@link #keep}, for a value that must be kept with every field. The IllegalArgumentException says where it would not come back. */
    public Answer keepWhole(@Nullable Object value, Type type) {
        return whole("value", value, type, Fields::lasting, mapper -> {
            byte[] json = mapper.write(value);
            requireKeepable(1 + json.length);
            return new Answer(
                    ByteBuffer.allocate(1 + json.length).put(RETURNED).put(json).array());
        });
    }

    /** Writes a value after one byte. */
    private interface Writing {
        Answer with(PlainMapping mapper) throws IOException;
    }

    /** JSON cannot tell a Double from a BigDecimal, or who wrote it, so the answer's first byte is made to say which. */
    private Answer whole(
            String name, @Nullable Object value, Type type, Function<Fields, List<Field>> compared, Writing writing) {
        Set<String> problems = new LinkedHashSet<>();
        Answer answer = null;
        for (byte kind : new byte[] {RETURNED, RETURNED_DOUBLES, BY_APPLICATION}) {
            if (kind == BY_APPLICATION && applications.get().isEmpty()) {
                break;
            }
            try {
                answer = kind == RETURNED_DOUBLES ? answer : writing.with(mapping(kind));
            } catch (IOException | RuntimeException | StackOverflowError e) {
                if (Causes.of(e)
                        .anyMatch(cause -> cause instanceof Buffer.Full || cause instanceof IdempotencyException)) {
                    throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
                }
                // Its message may quote the value.
                problems.add("cannot be written as JSON (" + e.getClass().getSimpleName() + ")");
                answer = null;
            }
            if (answer != null) {
                answer.bytes()[0] = kind;
                String path = value == null ? null : difference(value, answer, type, compared);
                if (path == null) {
                    return answer;
                }
                problems.add("does not come back whole from JSON, at " + name + path);
            }
        }
        throw new IllegalArgumentException(String.join(", or ", problems));
    }

    private PlainMapping mapping(byte kind) {
        return kind == BY_APPLICATION ? applications.get().orElseThrow() : mapping();
    }

    public void requireKeepable(int size) {
        if (size > sizeLimit) {
            throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
        }
    }

    /** The path at which the answer does not give the value back, or null if it does. */
    private @Nullable String difference(
            Object value, Answer answer, Type type, Function<Fields, List<Field>> compared) {
        int permits = answer.bytes().length > BufferBudget.SMALL ? 1 : 0;
        largeCopies.acquireUninterruptibly(permits);
        try {
            return SameValue.difference(value, isNull(answer, type) ? null : read(answer, type), compared);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            // Its message may quote the value.
            return " (" + e.getClass().getSimpleName() + ")";
        } finally {
            largeCopies.release(permits);
        }
    }

    private @Nullable Object read(Answer answer, Type type) throws IOException {
        return mapping(answer.bytes()[0]).read(answer.bytes(), 1, type, fractions(answer));
    }

    private static Fractions fractions(Answer answer) {
        return answer.bytes()[0] == RETURNED_DOUBLES ? Fractions.DOUBLE : Fractions.BIG_DECIMAL;
    }

    private static boolean isNull(Answer answer, Type type) {
        if (!answer.equals(Answer.NULL)) {
            return false;
        }
        Class<?> raw = ResolvableType.forType(type).toClass();
        return !raw.isPrimitive() && !OPTIONALS.contains(raw);
    }

    /** The result that an operator gives a step. Throws an IllegalArgumentException unless it is JSON that can be kept. */
    public Answer given(String text) {
        byte[] json = text.getBytes(UTF_8);
        Assert.isTrue(json.length <= sizeLimit, "result is larger than onceguard.limits.response-size");
        try {
            Assert.isTrue(JsonDigest.of(json) != null, "result must be the text of one JSON value");
        } catch (IdempotencyException tooDeep) {
            throw new IllegalArgumentException("result is too deeply nested", tooDeep);
        }
        return new Answer(
                ByteBuffer.allocate(1 + json.length).put(GIVEN).put(json).array());
    }

    /** Throws {@code duplicate} unless the value comes back whole. */
    public @Nullable Object replay(Answer answer, Type type) {
        return restore(answer, type, false);
    }

    @Override
    public @Nullable Object recall(Answer kept, Type type) {
        return restore(kept, type, true);
    }

    private @Nullable Object restore(Answer answer, Type type, boolean mayHaveChanged) {
        if (ClassUtils.isVoidType(ResolvableType.forType(type).toClass()) || isNull(answer, type)) {
            return null;
        }
        try {
            byte kind = answer.isPresent() ? answer.bytes()[0] : 0;
            if (kind == RETURNED
                    || kind == RETURNED_DOUBLES
                    || kind == BY_APPLICATION
                    || kind == GIVEN
                    || kind == GIVEN_LOOSELY) {
                // An operator who leaves out an amount does not mean 0.
                Object value = mayHaveChanged && kind != GIVEN && kind != GIVEN_LOOSELY
                        ? mapping(kind).readWithDefaults(answer.bytes(), 1, type, fractions(answer))
                        : read(answer, type);
                if (kind == GIVEN_LOOSELY || writesTheSame(value, answer, mayHaveChanged)) {
                    return value;
                }
            }
        } catch (IOException | RuntimeException e) {
            log.warn("A repeat is refused, because the stored result is no " + type + ": "
                    + e.getClass().getName());
        }
        throw new IdempotencyException(RefusalCode.DUPLICATE);
    }

    @Override
    public Optional<String> misfit(Answer kept, Type type) {
        if (!kept.isPresent() || kept.bytes()[0] != GIVEN) {
            return Optional.empty();
        }
        try {
            Object value = read(kept, type);
            Object again = mapping().read(mapping().write(value), 0, Object.class, Fractions.BIG_DECIMAL);
            return Optional.ofNullable(SameJson.misfit(read(kept, Object.class), again, value))
                    .map("result"::concat);
        } catch (IOException | RuntimeException e) {
            // The rest of its message may quote the value.
            String chain = String.valueOf(e.getMessage()).replaceFirst("(?s)^(.*through reference chain|.*)", "");
            return Optional.of(MEMBER.matcher(chain)
                    .results()
                    .map(member -> SameJson.shown(member.group(1)))
                    .collect(joining("", "result", "")));
        }
    }

    /** Catches a class that has changed since the answer was stored, and an answer that was stored unchecked. */
    private boolean writesTheSame(@Nullable Object value, Answer answer, boolean mayHaveChanged) throws IOException {
        PlainMapping mapper = mapping(answer.bytes()[0]);
        byte[] json = mapper.write(value);
        if (Arrays.equals(json, 0, json.length, answer.bytes(), 1, answer.bytes().length)) {
            return true;
        }
        Object stored = read(answer, Object.class);
        Object again = mapper.read(json, 0, Object.class, fractions(answer));
        if (answer.bytes()[0] == GIVEN) {
            return SameJson.misfit(stored, again, value) == null;
        }
        return SameJson.test(stored, again, value)
                || (mayHaveChanged
                        && (SameJson.test(stored, SameJson.trimmed(again, stored), value)
                                || SameJson.test(SameJson.trimmed(stored, again), again, value)));
    }
}
