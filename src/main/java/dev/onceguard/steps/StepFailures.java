package dev.onceguard.steps;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Step;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.Causes;
import dev.onceguard.run.Misuse;
import dev.onceguard.run.OwnNo;
import dev.onceguard.store.Stages;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** What one try's steps have thrown, by which an exception that leaves the work is judged. */
final class StepFailures {
    private final Set<Class<? extends Throwable>> declines = ConcurrentHashMap.newKeySet();

    /** Those that were no decline of the step that threw them. */
    private final Set<Throwable> failures = ConcurrentHashMap.newKeySet();

    private final List<String> caught = new CopyOnWriteArrayList<>();
    private volatile @Nullable String last;
    private volatile boolean lastDeclined;

    /** The work has come to this step. */
    void expect(Step<?> step) {
        declines.addAll(step.declineFor());
        last = null;
        lastDeclined = false;
    }

    void threw(Step<?> step, Throwable thrown) {
        lastDeclined = Causes.include(thrown, step.declineFor());
        if (!lastDeclined) {
            failures.add(thrown);
        }
        caught.add(step.name());
        last = step.name();
    }

    /** What it has thrown counts as the work's own. */
    void sourceThrew(String name) {
        last = name;
    }

    /** The step or the check that has failed last, or empty if the work has come to another since. */
    String lastStep() {
        return requireNonNullElse(last, "");
    }

    /** Work that fails after its last step was declined has only put that no into its own words. */
    boolean endedInDecline() {
        return lastDeclined;
    }

    /** The steps whose failures the work has caught, as it begins another. */
    List<String> passed() {
        List<String> all = List.copyOf(caught);
        caught.clear();
        return all;
    }

    /** A step's decline may also show later, as when a check finds that a confirmation has failed. */
    boolean isDecline(@Nullable Throwable thrown) {
        return thrown != null
                && (lastDeclined
                        || (Causes.include(thrown, List.copyOf(declines))
                                && Causes.of(thrown).noneMatch(failures::contains)));
    }

    /** Whether it stands for a 4xx and is not a step's, or says that the API was misused. */
    boolean isOwnNo(Throwable thrown) {
        Throwable cause = Stages.cause(thrown);
        return Misuse.isAmongCausesOf(thrown) || (OwnNo.is(cause) && !failures.contains(cause));
    }

    /** Whether the last step or check that the work came to has failed with no effect. One that is in doubt is listed by itself. */
    boolean endedInFailure(OperationRecord record) {
        String step = last;
        StepEntry entry = step == null ? null : record.entry(step);
        return step != null && (entry == null || !entry.mayHaveEffect());
    }
}
