package dev.onceguard.sweep;

import java.util.function.Function;
import reactor.core.publisher.Mono;

/** One request of a trial. It travels in the Reactor context, so it stays true when a server reuses the request's objects. */
record Visit(Trial trial, String sender) {
    static final String FIRST = "first";
    static final String REPEAT = "repeat";

    static <T> Mono<T> current(Function<Visit, Mono<T>> action) {
        return Mono.deferContextual(context -> action.apply(context.get(Visit.class)));
    }

    static Mono<Void> pass(Moment moment) {
        return current(visit -> visit.trial.pass(moment));
    }
}
