package dev.onceguard.run;

import dev.onceguard.IdempotencyException;
import dev.onceguard.record.Submission;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Tells listeners what the guard does. A listener cannot break a run, and none is given a user's text. */
@CommonsLog(topic = "dev.onceguard.core.GuardEvents") // The name that the manual gives.
@RequiredArgsConstructor
public final class GuardEvents {
    public interface Listener {
        void counted(String type, String outcome);

        /** A step of an operation of that type has ended. Its name may carry an id, so it is not told. */
        void countedStep(String type, String outcome);

        /** An operation with steps has come to a state that is worth knowing of, such as unfinished. */
        void countedOperation(String type, String outcome);

        /** Returns what to run when the store has replied. That runs on a driver's thread, and must only record. */
        Runnable startTimer(String step);

        void leaseLost();

        /** A run or a step of that type has ended in doubt. */
        default void doubted(String type) {}
    }

    // A refusal rises through every guard around the one that made it, on any thread, and counts only there.
    private static final Set<IdempotencyException> COUNTED =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    private final Trace.Source traces;

    public Trace trace(Policy policy, @Nullable Submission submission) {
        return traces.start(policy, submission);
    }

    /** The submission neither ran nor replayed. The log gives the name by which an operator and a trace know its record. */
    public void notRun(Submission submission, Trace trace, Throwable thrown) {
        String outcome =
                thrown instanceof IdempotencyException refusal ? refusal.code().code() : "failed";
        trace.end(outcome);
        if (log.isDebugEnabled()) {
            log.debug("A submission of " + submission.type() + " got " + outcome + ". Its record is "
                    + submission.id().opaque());
        }
    }

    public void add(Listener listener) {
        listeners.add(listener);
    }

    public void count(String type, String outcome) {
        tell(listeners, listener -> listener.counted(type, outcome));
    }

    public void count(Policy policy, String outcome) {
        if (!policy.isStep()) {
            count(policy.type(), outcome);
        } else {
            tell(listeners, listener -> listener.countedStep(policy.type(), outcome));
        }
    }

    void ended(Policy policy, Verdict verdict, String outcome) {
        count(policy, outcome);
        if (verdict == Verdict.IN_DOUBT) {
            tell(listeners, listener -> listener.doubted(policy.type()));
        }
    }

    public void countOperation(String type, String outcome) {
        tell(listeners, listener -> listener.countedOperation(type, outcome));
    }

    public boolean isCounted(IdempotencyException refusal) {
        return COUNTED.contains(refusal);
    }

    /** Counts the refusal, and returns it to be thrown. */
    public IdempotencyException refused(String type, IdempotencyException refusal) {
        if (COUNTED.add(refusal)) {
            count(type, refusal.code().code());
        }
        return refusal;
    }

    /** Returns what stops the timers of one store call. */
    Runnable startTimer(String step) {
        List<Runnable> timers = new ArrayList<>(1);
        tell(listeners, listener -> timers.add(listener.startTimer(step)));
        return () -> tell(timers, Runnable::run);
    }

    public void leaseLost(String type) {
        tell(listeners, Listener::leaseLost);
        log.warn("A run of " + type + " ended after its record had passed to another attempt or an operator");
    }

    private static <T> void tell(List<T> all, Consumer<T> news) {
        for (T each : all) {
            try {
                news.accept(each);
            } catch (Throwable e) {
                log.warn("A meter threw " + e.getClass().getName() + ", and has missed an event");
            }
        }
    }
}
