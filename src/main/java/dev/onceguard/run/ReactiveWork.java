package dev.onceguard.run;

import java.util.HashMap;
import java.util.Map;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Lets work that is a Mono find its run. It is apart, so that an application without Reactor never loads it. */
public final class ReactiveWork {
    static {
        Schedulers.onScheduleHook(ReactiveWork.class.getName(), ReactiveWork::withEvidence);
    }

    private ReactiveWork() {}

    /** Such work moves a blocking transaction to a scheduler. The task is then the operator that does so, and has the context. */
    private static Runnable withEvidence(Runnable task) {
        Evidence evidence = task instanceof Scannable operator
                        && operator.scanUnsafe(Scannable.Attr.ACTUAL) instanceof CoreSubscriber<?> subscriber
                ? subscriber.currentContext().getOrDefault(Evidence.class, null)
                : null;
        return evidence == null ? task : () -> evidence.during(task);
    }

    /** The work gets its entry in its context, its spans become children of the guard's, and what it does is evidence. */
    public static <T> Mono<T> of(CurrentWork.Entry entry, Mono<T> work) {
        Map<Object, Object> context =
                new HashMap<>(Map.of(CurrentWork.Entry.class, entry, Evidence.class, entry.evidence()));
        Object observation = entry.trace().observation();
        if (observation != null) {
            context.put(Trace.CONTEXT_KEY, observation);
        }
        return Mono.<T>fromDirect(subscriber -> entry.evidence().during(() -> work.subscribe(subscriber)))
                .contextWrite(Context.of(context));
    }
}
