package dev.onceguard.test;

import dev.onceguard.Step;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.ArgumentDigest;
import dev.onceguard.method.json.Contents;
import dev.onceguard.method.json.Fields;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The mistakes that show in the work's own values, whatever a test's check looks at. One serves one trial. */
final class Inspection {
    private final JsonValues json;
    private final Consumer<String> problems;
    private final Map<Run, List<@Nullable Object>> arguments = new ConcurrentHashMap<>();
    private final Map<String, List<@Nullable String>> captured = new ConcurrentHashMap<>();

    Inspection(JsonValues json, Consumer<String> problems) {
        this.json = json;
        this.problems = problems;
    }

    /** The first call that is seen within a run is that of its own method. A framework's object is no input of the work's. */
    void entered(Run operation, @Nullable Object[] values) {
        arguments.computeIfAbsent(operation, run -> Stream.of(values)
                .filter(value -> value != null
                        && !value.getClass().getName().matches("(org\\.(springframework|apache)|jakarta)\\..*"))
                .toList());
    }

    /** Returns what to run once the step's own code has returned. */
    Runnable calling(Run operation, String step, Object code) {
        captured.put(step, capturedBy(code));
        List<@Nullable Object> values = arguments.getOrDefault(operation, List.of());
        List<@Nullable String> before = digests(values.stream());
        return () -> {
            if (!before.equals(digests(values.stream()))) {
                problems.accept(
                        step
                                + " changes an argument, and a later try skips the step and gets the argument as it came. Return the value from the step");
            }
        };
    }

    /** For a step that an earlier try has begun. */
    void reachedAgain(String step, Object code) {
        List<@Nullable String> first = captured.get(step);
        if (first != null && !first.equals(capturedBy(code))) {
            problems.accept(step
                    + " is given another value than on an earlier try. Make an id or read a clock in steps.remember");
        }
    }

    void returned(Step<?> step, @Nullable Object result) {
        try (BufferBudget.Account account = json.openAccount()) {
            if (result != null && !json.keep(result, step.resultType(), account).isPresent()) {
                problems.accept("the result of " + step.name()
                        + " does not come back from JSON, and the log says where. Return a record of plain values");
            }
        }
    }

    /** The plain values among the variables that a lambda uses. */
    private static List<@Nullable String> capturedBy(Object code) {
        return digests(Stream.of(code.getClass().getDeclaredFields())
                .filter(field -> isPlain(field.getType()) && field.trySetAccessible())
                .map(field -> Fields.read(field, code)));
    }

    private static boolean isPlain(Class<?> type) {
        return type.isPrimitive()
                || Contents.isPlain(type)
                || (type.isRecord()
                        && Stream.of(type.getRecordComponents())
                                .allMatch(part -> part.getType() != type && isPlain(part.getType())));
    }

    private static List<@Nullable String> digests(Stream<?> values) {
        List<@Nullable String> all = new ArrayList<>();
        values.forEach(value -> all.add(ArgumentDigest.of(new @Nullable Object[] {value})));
        return all;
    }
}
