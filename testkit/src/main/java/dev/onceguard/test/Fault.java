package dev.onceguard.test;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import dev.onceguard.Attempt;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.ArgumentDigest;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.method.json.Contents;
import dev.onceguard.method.json.Fields;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Run;
import dev.onceguard.run.Transactions;
import dev.onceguard.test.Point.Moment;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.ClassUtils;
/**
 * How one step fails, with an exception that says nothing of its effect.
 *
 * @param step as in a {@link Point}
 */
record Fault(Kind kind, int step) {
    enum Kind {
        BRIEFLY_BEFORE("%s failed for a while, before its effect"),
        BRIEFLY_AFTER("%s failed for a while, after its effect"),
        FOR_GOOD_BEFORE("%s failed for good, before its effect"),
        FOR_GOOD_AFTER("%s failed for good, after its effect"),
        LATE("%s timed out, and its provider booked it late");

        private final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    private static final int BRIEF_CALLS = 2;

    boolean isForGood() {
        return kind == Kind.FOR_GOOD_BEFORE || kind == Kind.FOR_GOOD_AFTER;
    }

    boolean comesAfterEffect() {
        return kind == Kind.BRIEFLY_AFTER || kind == Kind.FOR_GOOD_AFTER;
    }

    /** Calls are counted from 1. */
    boolean strikes(int call) {
        return isForGood() || call <= (kind == Kind.LATE ? 1 : BRIEF_CALLS);
    }

    String of(String name) {
        return kind.words.replace("%s", name);
    }

    static RuntimeException exception() {
        return new UncheckedIOException(new SocketTimeoutException("The crash kit has failed this step"));
    }
}
