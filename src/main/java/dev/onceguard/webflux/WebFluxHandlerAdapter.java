package dev.onceguard.webflux;

import dev.onceguard.IdempotencyException;
import dev.onceguard.http.Senders;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.method.BeanMethodAdapter;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodAdapter;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkMethod;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.http.ResponseEntity;
import org.springframework.web.reactive.result.view.Rendering;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Guards WebFlux handlers. The claim is made when the handler's Mono is subscribed to, after validation and authorisation. */
@RequiredArgsConstructor
public final class WebFluxHandlerAdapter implements MethodAdapter {
    private final HandlerInspector inspector;
    private final ReactiveCallerResolver callers;
    private final ReactiveSenders senders;
    private final HandlerLookup handlers;

    @Override
    public boolean serves(WorkMethod method) {
        return GuardedHandlers.isHandler(method);
    }

    @Override
    public boolean servesRequests() {
        return true;
    }

    @Override
    public void check(GuardedMethod method) {
        HandlerInspector.check(method, method.work().valueType());
        method.require(
                method.work().isReactive(),
                "under WebFlux, waiting for the store would block an event loop. Return a Mono, or make it a suspend function");
        method.require(!method.policy().transactional(), BeanMethodAdapter.NOT_TRANSACTIONAL);
    }

    @Override
    public @Nullable Object invoke(WorkMethod work, @Nullable GuardedMethod annotated, MethodInvocation invocation)
            throws Throwable {
        if (!work.isReactive()) {
            // It is advised for a rule's HTTP method, and this request is outside that rule.
            return invocation.proceed();
        }
        return Mono.deferContextual(context -> {
            CaptureWebFilter.Arrival arrival = context.getOrDefault(CaptureWebFilter.Arrival.class, null);
            if (arrival == null || !arrival.method().work().equals(work)) {
                return annotated == null
                        ? MonoMethodAdapter.proceed(invocation)
                        : Mono.error(
                                GuardedMethod.misplaced(
                                        work.method(),
                                        "this call did not come through Onceguard's filter. Call the handler over HTTP; in a test, bind WebTestClient to the application context, or set onceguard.enabled=false"));
            }
            return callers.currentCaller()
                    .singleOptional()
                    .flatMap(caller ->
                            submit(arrival, context.get(ServerWebExchange.class), invocation, caller.orElse(null)))
                    .onErrorResume(IdempotencyException.class, arrival.exchange()::refuse);
        });
    }

    private Mono<Object> submit(
            CaptureWebFilter.Arrival arrival,
            ServerWebExchange request,
            MethodInvocation invocation,
            @Nullable String caller) {
        GuardedMethod method = arrival.method();
        GuardedExchange exchange = arrival.exchange();
        Submission submission = inspector.submission(
                method, exchange.incoming(), exchange.fingerprint(), invocation.getArguments(), caller);
        if (submission == null || method.policy().debounce()) {
            return execute(method, exchange, invocation, submission);
        }
        return senders.ofRequest(request, Senders.mayCollide(method.policy().keySource(), submission.key()))
                .flatMap(sender -> execute(
                        method, exchange, invocation, submission.withSender(sender.and(handlers.choiceOf(request)))));
    }

    private Mono<Object> execute(
            GuardedMethod method,
            GuardedExchange exchange,
            MethodInvocation invocation,
            @Nullable Submission submission) {
        @Nullable Object[] arguments = invocation.getArguments();
        return exchange.execute(submission, method.work(), () -> MonoMethodAdapter.proceed(invocation), (run, work) -> {
            Consumer<@Nullable Object> returned = value -> inspector.returned(
                    run,
                    method,
                    arguments,
                    value,
                    value instanceof Rendering view ? view.status() : null,
                    () -> exchange.hasErrorStatus(run));
            Consumer<Throwable> threw = thrown -> {
                run.workThrew(thrown);
                HandlerInspector.raised(run, thrown);
            };
            return work.map(value -> followBody(value, run, () -> returned.accept(value), threw))
                    .switchIfEmpty(Mono.fromRunnable(() -> returned.accept(null)))
                    .doOnError(threw);
        });
    }

    /**
     * Returns the result that Spring gets. A handler may give an entity whose body is a publisher, which start-up cannot see if the
     * type is a wildcard. That body has not started, so it is the rest of the work, and the run is told of the end at its first signal.
     */
    private static Object followBody(Object result, Run run, Runnable returned, Consumer<Throwable> threw) {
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
