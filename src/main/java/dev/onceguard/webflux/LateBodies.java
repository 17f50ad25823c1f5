package dev.onceguard.webflux;

import dev.onceguard.run.Run;
import java.util.function.Consumer;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Flux;

/**
 * A handler may give an entity whose body is a publisher, which start-up cannot see if the type is a wildcard. That body has
 * not started, so it is the rest of the work, up to its first signal.
 */
final class LateBodies {
    private LateBodies() {}

    /** Returns the result that Spring gets. The run is told of the work's end now, or when such a body signals. */
    static Object follow(Object result, Run run, Runnable returned, Consumer<Throwable> threw) {
        Object body = result instanceof ResponseEntity<?> entity ? entity.getBody() : null;
        ReactiveAdapter adapter = body == null
                ? null
                : ReactiveAdapterRegistry.getSharedInstance().getAdapter(body.getClass());
        if (adapter == null) {
            returned.run();
            return result;
        }
        run.methodReturned();
        // Spring may answer without subscribing to it.
        run.whenAnswered(returned);
        ResponseEntity<?> entity = (ResponseEntity<?>) result;
        Flux<Object> followed = Flux.from(adapter.<Object>toPublisher(body))
                .doOnNext(first -> returned.run())
                .doOnComplete(returned)
                .doOnError(threw);
        return ResponseEntity.status(entity.getStatusCode())
                .headers(entity.getHeaders())
                .body(adapter.isMultiValue() ? followed : followed.singleOrEmpty());
    }
}
