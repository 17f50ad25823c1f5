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
 * What a test has told its kit.
 *
 * @param lateness null unless a provider may book late
 * @param outage takes the providers down and brings them back; null if the test cannot
 * @param pointsOfNoReturn the steps that are meant to have no undo
 */
record Options(boolean mayWait, @Nullable Duration lateness, @Nullable Consumer<Boolean> outage, Set<String> pointsOfNoReturn) {
    static final Options USUAL = new Options(false, null, null, Set.of());
}
