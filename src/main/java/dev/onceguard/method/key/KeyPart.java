package dev.onceguard.method.key;

import dev.onceguard.method.json.Contents;
import dev.onceguard.method.json.Fields;
import dev.onceguard.method.json.Hashes;
import dev.onceguard.method.json.SameValue;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Judges a value that was turned into text for a key. That text must stand for no null, and be the same every time. */
final class KeyPart {
    /** A null went into the key. */
    @SuppressWarnings("serial")
    static final class Missing extends RuntimeException {
        Missing() {
            super(null, null, false, false);
        }
    }

    // More than a key has room for. An argument may lead to any number of objects that are not in its text.
    private static final int MOST_OBJECTS = 1024;

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
    private final String text;

    private KeyPart(String text) {
        this.text = text;
    }

    /**
     * Throws {@link Missing}, or an error that names the cure.
     *
     * @param whole whether all of the value is known to be in the text. Where the application's code chose what to write, as
     *     its toString does, a flaw counts only if the text spells out the very object that has it. The word "null" alone
     *     proves nothing.
     */
    static void check(@Nullable Object value, String text, boolean whole) {
        if (value == null || !SameValue.isPlain(value)) {
            new KeyPart(text).visit(value, whole);
        }
    }

    /** Judges values whose hash codes went into a key. A number shows no flaw, so each one counts. */
    static void checkHashed(Collection<?> values) {
        List<@Nullable Object> inputs = Hashes.inputs(values);
        for (Object input : inputs) {
            if (input != null && Hashes.isByIdentity(input)) {
                throw noHash(input);
            }
        }
        if (inputs.contains(null)) {
            throw new Missing();
        }
    }

    static IllegalStateException noHash(Object value) {
        return new IllegalStateException(
                "This hash code of a " + value.getClass().getTypeName()
                        + " differs between JVMs, so it cannot be a key or a part of one. Use an id, or a list of plain values.");
    }

    private static IllegalStateException noText(Object value) {
        return new IllegalStateException(
                "A " + value.getClass().getTypeName()
                        + " has no text of its own, so it cannot be a key or a part of one. Use its id, or a list of plain values.");
    }

    private void visit(@Nullable Object value, boolean whole) {
        if (value == null && whole) {
            throw new Missing();
        }
        if (value != null && !SameValue.isPlain(value) && seen.add(value)) {
            visitInside(value, whole);
        }
    }

    private void visitInside(Object value, boolean whole) {
        if (text.contains(value.getClass().getName() + "@")
                && text.contains(value.getClass().getName() + "@" + Integer.toHexString(value.hashCode()))) {
            throw noText(value);
        }
        Collection<?> items =
                whole || Fields.isJdk(value.getClass()) || value instanceof Object[] ? Contents.of(value) : null;
        if (items != null) {
            items.forEach(item -> visit(item, whole || (item == null && spellsOut(value))));
            Assert.state(
                    !Contents.orderCanVary(value) || !(whole || (text.contains(", ") && spellsOut(value))),
                    () -> "The order of a " + (value instanceof Map<?, ?> ? "Map" : "Set")
                            + " can vary, so it cannot be a key or a part of one. Use an id, or sort it into a TreeMap or a TreeSet.");
        } else if (!Fields.isHibernate(value.getClass())) {
            // Behind Hibernate's proxies and lazy collections lies the whole session.
            for (Field field : Fields.of(value.getClass()).all()) {
                if (seen.size() < MOST_OBJECTS) {
                    Object held = Fields.read(field, value);
                    visit(held, held == null && namesAsNull(field) && spellsOut(value));
                }
            }
        }
    }

    private boolean spellsOut(Object value) {
        return text.contains(value.toString());
    }

    /** As the generated text of a record, a Kotlin data class or a Lombok class does. */
    private boolean namesAsNull(Field field) {
        return text.contains("=null")
                && Pattern.compile("\\b" + Pattern.quote(field.getName()) + "=null\\b")
                        .matcher(text)
                        .find();
    }
}
