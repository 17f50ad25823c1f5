package dev.onceguard.core;

import java.util.HashMap;
import java.util.Map;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Lets work that is a Mono find its run. It is apart, so that an application without Reactor never loads it. */
public final class ReactiveWork {
    static {
        // Such work moves a blocking transaction to a scheduler. A task that no work has scheduled is left as it is.
        Schedulers.onScheduleHook(ReactiveWork.class.getName(), Evidence::carriedInto);
    }

    private ReactiveWork() {}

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
