package dev.onceguard.webflux.gateway;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.RefusalResponse;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Cutoff;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.webflux.ContextCallers;
import dev.onceguard.webflux.ExchangeOpener;
import dev.onceguard.webflux.GuardedExchange;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.RefusalWriter;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.web.ErrorResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Sends a guarded request to its backend, and judges the result. A backend cannot say whether its failure had an effect, so that is presumed. */
@CommonsLog
@RequiredArgsConstructor
public final class GuardedProxy {
    private static final String NOT_REACHED =
            "The backend could not be reached, and was sent nothing. Try again shortly with the same key.";

    private final Guard guard;
    private final Admission admission;
    private final ExchangeOpener exchanges;
    private final RefusalWriter refusals;
    private final ReactiveCallerResolver callers;
    private final GatewaySenders senders;
    private final Duration timeout;

    boolean mayHaveKey(RouteRule rule, ServerWebExchange exchange) {
        return admission.mayHaveKey(rule.policy(), headersOf(exchange));
    }

    private static Function<String, List<String>> headersOf(ServerWebExchange exchange) {
        return name -> PortableHeaders.values(exchange.getRequest().getHeaders(), name);
    }

    Mono<Void> serve(RouteRule rule, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (admission.demandsGuard(rule.policy(), headersOf(exchange))) {
            return serveGuarded(rule, exchange, chain);
        }
        guard.countUnguarded(rule.policy());
        return chain.filter(exchange);
    }

    /** For a request that needs a key or may have one. */
    Mono<Void> serveGuarded(RouteRule rule, ServerWebExchange exchange, GatewayFilterChain chain) {
        Policy policy = rule.policy();
        HttpHeaders headers = exchange.getRequest().getHeaders();
        TransferCodings.requireKnown(headers);
        // A page can send a key's header only once the backend has allowed its origin to.
        String origin =
                headers.getOrigin() != null && admission.hasKeyHeader(headersOf(exchange)) ? headers.getOrigin() : "";
        Cors.prepare(exchange, policy);
        Passage passage = Passage.begin(exchange);
        return exchanges
                .serve(exchange, policy, guarded -> Mono.zip(
                                callers.currentCaller().defaultIfEmpty(""), isVerified())
                        .flatMap(caller -> {
                            BackendAnswers answers =
                                    new BackendAnswers(rule, exchange.getRequest(), caller.getT2(), origin);
                            guarded.keepBy(answers);
                            Submission submission = HandlerInspector.unlessHead(
                                    guarded.incoming(),
                                    admission.submission(
                                            policy,
                                            guarded.incoming(),
                                            guarded.fingerprint().digest(),
                                            answers.caller(caller.getT1())));
                            passage.submitted(submission);
                            return senders.sent(submission, rule, exchange)
                                    .singleOptional()
                                    .flatMap(sent ->
                                            send(sent.orElse(null), guarded, exchange, chain, answers, passage));
                        })
                        .onErrorResume(IdempotencyException.class, guarded::refuse)
                        .then())
                .contextWrite(context -> context.put(ServerWebExchange.class, exchange));
    }

    private Mono<Object> send(
            @Nullable Submission submission,
            GuardedExchange guarded,
            ServerWebExchange exchange,
            GatewayFilterChain chain,
            BackendAnswers answers,
            Passage passage) {
        Sending sending = new Sending();
        ServerWebExchange forwarded = forwarded(guarded.decorated());
        return guarded.execute(
                submission,
                null,
                () -> sending.watch(Mono.defer(() -> chain.filter(forwarded))).cast(Object.class),
                (run, work) -> {
                    passage.started(run);
                    return work.timeout(Mono.delay(timeout)
                                    .filter(late -> !guarded.isFlowing())
                                    .switchIfEmpty(Mono.never()))
                            .onErrorResume(failure -> {
                                answers.backendDid(Cutoff.isTimeout(failure) ? "timeout" : "hang_up");
                                return failed(run, guarded, exchange, failure, sending.mayHaveSent(exchange));
                            });
                });
    }

    /** Whether the caller's name rests on a login that the gateway has checked, or on the application's own resolver. */
    Mono<Boolean> isVerified() {
        return (callers instanceof ContextCallers ? ContextCallers.login() : callers.currentCaller()).hasElement();
    }

    /** The gateway has answered an {@code Expect} itself, needs an answer that ends, and asks only for an encoding that it can undo for a replay. */
    private static ServerWebExchange forwarded(ServerWebExchange exchange) {
        HttpHeaders asked = exchange.getRequest().getHeaders();
        if (Stream.of(HttpHeaders.EXPECT, HttpHeaders.UPGRADE, HttpHeaders.ACCEPT_ENCODING)
                .allMatch(name -> asked.getFirst(name) == null)) {
            return exchange;
        }
        return exchange.mutate()
                .request(request -> request.headers(headers -> {
                    PortableHeaders.remove(headers, HttpHeaders.EXPECT);
                    PortableHeaders.remove(headers, HttpHeaders.UPGRADE);
                    if (asked.getFirst(HttpHeaders.ACCEPT_ENCODING) != null) {
                        headers.set(
                                HttpHeaders.ACCEPT_ENCODING, BackendAnswers.acceptsGzip(asked) ? "gzip" : "identity");
                    }
                }))
                .build();
    }

    private Mono<Object> failed(
            Run run, GuardedExchange guarded, ServerWebExchange exchange, Throwable failure, boolean sent) {
        run.workEnded(sent ? WorkEnd.HALF_DONE : WorkEnd.THREW);
        run.answerLost();
        // A response that has begun can only be cut off, and a filter's own rejection is its to answer.
        if (guarded.isFlowing()
                || (!sent
                        && failure instanceof ErrorResponse error
                        && error.getStatusCode().is4xxClientError())) {
            return Mono.error(failure);
        }
        // Only the class, since a message may quote the request.
        log.warn("A request for " + run.policy().type()
                + (sent ? " got no whole answer from its backend: " : " was not sent to its backend: ")
                + NestedExceptionUtils.getMostSpecificCause(failure).getClass().getName());
        int status = Cutoff.isTimeout(failure) ? 504 : 502;
        guarded.answerWith(Mono.defer(() -> sent
                ? refusals.write(new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN), status, exchange)
                : refusals.write(RefusalResponse.unavailable("upstream_unavailable", NOT_REACHED), exchange)));
        return Mono.empty();
    }
}
