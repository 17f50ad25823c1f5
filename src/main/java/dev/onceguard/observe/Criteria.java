package dev.onceguard.observe;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Which entries a list is to show. What is null does not matter. */
record Criteria(
        @Nullable String caller,
        @Nullable String callerPart,
        @Nullable String type,
        @Nullable String state,
        @Nullable String failedStep,
        @Nullable String rootCause,
        @Nullable Instant from,
        @Nullable Instant to) {
    /** Takes them as people write them. An empty caller is the anonymous one. */
    static Criteria of(Function<String, @Nullable String> query) {
        String caller = query.apply("caller");
        String state = given(query.apply("state"));
        Assert.isTrue(
                state == null || Descriptions.STATES.contains(word(state)),
                () -> "state must be one of " + Descriptions.STATES);
        return new Criteria(
                caller == null ? null : caller.strip(),
                given(query.apply("callerPart")),
                given(query.apply("type")),
                state == null ? null : word(state),
                given(query.apply("failedStep")),
                given(query.apply("rootCause")),
                time("from", query),
                time("to", query));
    }

    static String word(String text) {
        return text.strip().toLowerCase(Locale.ROOT).replaceAll("[ -]", "_");
    }

    private static @Nullable String given(@Nullable String text) {
        return text == null || text.isBlank() ? null : text.strip();
    }

    private static @Nullable Instant time(String name, Function<String, @Nullable String> query) {
        String text = given(query.apply(name));
        if (text == null) {
            return null;
        }
        // A space follows the date as many write it, and stands for a plus that was not encoded.
        String iso = text.replaceFirst("^(\\S{10}) ", "$1T").replace(' ', '+');
        try {
            return OffsetDateTime.parse(iso.length() == 10 ? iso + "T00:00Z" : iso)
                    .toInstant();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    name + " must be a date in UTC, or a time with its offset, such as 2027-01-31T03:00Z", e);
        }
    }

    /** A caller's name may have parts, of which an operator often knows one. */
    boolean test(Map<String, Object> entry) {
        Instant started = entry.get("startedAt") instanceof String time ? Instant.parse(time) : null;
        return (caller == null
                        || (entry.get("caller") instanceof String name
                                && (name.equalsIgnoreCase(caller)
                                        || (!caller.isEmpty()
                                                && Stream.of(name.split(",")).anyMatch(caller::equalsIgnoreCase)))))
                && (callerPart == null
                        || (entry.get("caller") instanceof String whole
                                && whole.toLowerCase(Locale.ROOT).contains(callerPart.toLowerCase(Locale.ROOT))))
                && is(type, entry.get("type"))
                && is(failedStep, entry.get("failedStep"))
                && is(rootCause, entry.get("rootCause"))
                && (is(state, entry.get("state")) || hasOpenStepInState(entry))
                && (from == null || (started != null && !started.isBefore(from)))
                && (to == null || (started != null && started.isBefore(to)));
    }

    private static boolean is(@Nullable String wanted, @Nullable Object value) {
        return wanted == null || (value instanceof String text && text.equalsIgnoreCase(wanted));
    }

    /** An operation is also in the state of a step that is not settled. */
    private boolean hasOpenStepInState(Map<String, Object> entry) {
        return state != null
                && Descriptions.OF_OPEN_STEPS.contains(state)
                && !entry.containsKey("step")
                && entry.get("steps") instanceof List<?> steps
                && steps.stream().anyMatch(step -> is(state, ((Map<?, ?>) step).get("state")));
    }
}
