package dev.onceguard.webflux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.CallerResolver;
import dev.onceguard.run.HandedCaller;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

class ThreadCallersTest {
    private static final CallerResolver NEEDS_A_REQUEST = () -> {
        throw new IllegalStateException("No request");
    };

    @Test
    void theCallerIsThatOfTheThreadThatAsked() {
        Mono<String> caller = new ThreadCallers(() -> Thread.currentThread().getName()).currentCaller();
        assertThat(caller.subscribeOn(Schedulers.parallel()).block())
                .isEqualTo(Thread.currentThread().getName());
    }

    @Test
    void aResolverThatThrowsMattersOnlyWithoutAHandlersCaller() {
        Mono<String> caller = new ThreadCallers(NEEDS_A_REQUEST).currentCaller();
        assertThat(caller.contextWrite(handlers("ann")).block()).isEqualTo("ann");
        assertThat(caller.contextWrite(handlers(null)).block()).isNull();
        assertThatThrownBy(caller::block).hasMessage("No request");
    }

    @Test
    void blockingCodeHasTheCallerThatItWasHanded() throws Exception {
        CallerResolver callers = HandedCaller.before(NEEDS_A_REQUEST);
        assertThat(CarriedCaller.as("ann", callers::currentCaller)).isEqualTo("ann");
        assertThat(CarriedCaller.as("", callers::currentCaller)).isNull();
        assertThatThrownBy(callers::currentCaller).hasMessage("No request");
    }

    private static Context handlers(String caller) {
        CallerResolver known = () -> caller;
        return Context.of(CallerResolver.class, known);
    }
}
