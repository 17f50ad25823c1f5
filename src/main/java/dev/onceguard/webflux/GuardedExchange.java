package dev.onceguard.webflux;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.Admission.Fingerprint;
import dev.onceguard.http.IncomingRequest;
import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.OwnNo;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One guarded request, from its first byte to its response. It reads the request, holds the response, tells the run what the
 * client is answered, and only then sends it. Handlers and the gateway differ in the work, which they give it as a function.
 */
public final class GuardedExchange {
    private final ExchangeOpener shared;
    private final ServerWebExchange original;
    private final Policy policy;

    private final BufferBudget.Account account;
    private final ReactiveIncomingRequest incoming;
    private final HeldResponse response;

    /** Who still needs the account: the client's side of the exchange, and the work's. Either may end first. */
    private final AtomicInteger sides = new AtomicInteger(1);

    // Each is written in one step of the request's chain and read in later ones.
    private volatile Fingerprint fingerprint = Fingerprint.NONE;
    private volatile @Nullable Run run;
    private volatile @Nullable Mono<Void> ownResponse;
    private volatile Keeping keeping = new Keeping() {};

    GuardedExchange(ExchangeOpener shared, ServerWebExchange original, Policy policy) {
        this.shared = shared;
        this.original = original;
        this.policy = policy;
        this.account = shared.budget.open();
        this.incoming = new ReactiveIncomingRequest(original, new Buffer(account, shared.settings.requestSize()));
        this.response = new HeldResponse(
                original.getResponse(),
                new Buffer(account, shared.settings.responseSize()),
                Mono.defer(() -> answer(() -> Answer.NONE)),
                this::mark);
    }

    /** Reads the request, then does the work and stores its answer, whether the client is still there or not. */
    Mono<Void> serve(Function<GuardedExchange, Mono<Void>> work) {
        // Each gives what to send, which is left to the client's side. So nothing is sent once that has been cancelled.
        Mono<Mono<Void>> worked = Mono.defer(() -> work.apply(this))
                .then(Mono.defer(this::finished))
                .onErrorResume(this::failed)
                .doFinally(signal -> endWorksSide());
        return takeFingerprint()
                .then(Mono.defer(() -> sides.compareAndSet(1, 2)
                        ? GuardSubscriber.around(shared.guard, worked)
                        : Mono.<Mono<Void>>empty()))
                .onErrorResume(IdempotencyException.class, refusal -> Mono.just(counted(refusal)))
                .flatMap(Function.identity())
                .doOnCancel(response::abandon)
                .doFinally(signal -> endClientsSide());
    }

    /** Digesting a large body takes a while, and may wait its turn. */
    private Mono<Void> takeFingerprint() {
        if (!shared.admission.mayCompare(policy, incoming)) {
            return Mono.empty();
        }
        Mono<Fingerprint> digest = Mono.fromCallable(() -> shared.admission.fingerprint(policy, incoming));
        return incoming.read()
                .then(Mono.defer(() ->
                        incoming.isLarge() || incoming.isGone() ? digest.subscribeOn(GuardThreads.BODIES) : digest))
                .doOnNext(taken -> {
                    fingerprint = taken;
                    incoming.dropFiles();
                })
                .then();
    }

    // What the work is given.

    /** The exchange with a body that can be read again, and a response that can be held. */
    public ServerWebExchange decorated() {
        return original.mutate()
                .request(incoming.isKept() ? incoming.rereadable() : original.getRequest())
                .response(response)
                .build();
    }

    public IncomingRequest incoming() {
        return incoming;
    }

    boolean hasKeptBody() {
        return incoming.isKept();
    }

    public Fingerprint fingerprint() {
        return fingerprint;
    }

    public void keepBy(Keeping how) {
        keeping = how;
    }

    /** Whether the run's work has set an error status. What advice answers once it has given up on the work is not the work's. */
    boolean hasErrorStatus(Run asking) {
        return (!asking.isAnswered() || isFlowing()) && response.status() >= 400;
    }

    public boolean isFlowing() {
        return response.isFlowing();
    }

    /**
     * Runs the work or arranges its replay. The work gets its run, or nothing if it has no key, and must tell the run how it
     * ended. If advice calls again, the earlier run ends first, so that the new call is a repeat like any other.
     */
    public Mono<Object> execute(
            @Nullable Submission submission,
            @Nullable WorkMethod method,
            Supplier<Mono<Object>> work,
            BiFunction<Run, Mono<Object>, Mono<Object>> followed) {
        return endRun().then(GuardSubscriber.serve(shared.guard, subscriber -> subscriber
                .execute(policy, submission, call(subscriber, method, work, followed))
                .flatMap(GuardedExchange::asMono)));
    }

    /** The subscriber is whatever advice stands around the handler. If that leaves, the response is its to make. */
    private GuardedCall call(
            GuardSubscriber subscriber,
            @Nullable WorkMethod method,
            Supplier<Mono<Object>> work,
            BiFunction<Run, Mono<Object>, Mono<Object>> followed) {
        return new GuardedCall() {
            @Override
            public @Nullable WorkMethod method() {
                return method;
            }

            @Override
            public @Nullable Forwarded forwarded() {
                return keeping.forwarded();
            }

            @Override
            public BufferBudget.Account account() {
                return account;
            }

            @Override
            public Object replay(Answer first) {
                fingerprint.requireWhole();
                Replay replay = keeping.toReplay(first);
                if (!subscriber.hasLeft()) {
                    answerWith(Mono.defer(() -> response.write(replay)));
                }
                return Mono.empty();
            }

            @Override
            public void starting(Run started) {
                subscriber.whenLeft(started::answerLost);
                if (!subscriber.hasLeft()) {
                    run = started;
                    ownResponse = null;
                    response.hold();
                }
            }

            @Override
            public Object proceed() {
                return subscriber.start(work);
            }

            @Override
            public Object returned(Run started, @Nullable Object result) {
                return followed.apply(started, asMono(result));
            }

            @Override
            public void threw(Run started) {
                // The run ends with the exchange.
            }
        };
    }

    @SuppressWarnings("unchecked") // The call above makes nothing else.
    private static Mono<Object> asMono(@Nullable Object result) {
        return (Mono<Object>) requireNonNull(result);
    }

    /** The client gets this, and whatever else is written is dropped. */
    public void answerWith(Mono<Void> own) {
        response.mute();
        ownResponse = own;
    }

    /** The client gets the refusal, and exception handlers never see it. The result stands in for the work's, and is empty. */
    public <T> Mono<T> refuse(IdempotencyException refusal) {
        answerWith(counted(refusal));
        return Mono.empty();
    }

    /** Counts a refusal now, and returns what writes it in the words for this client. */
    private Mono<Void> counted(IdempotencyException refusal) {
        Locale locale = requireNonNullElse(original.getLocaleContext().getLocale(), Locale.getDefault());
        IdempotencyException worded = shared.admission.explained(policy, shared.refusals.of(policy, refusal, locale));
        return Mono.defer(() -> shared.writer.write(worded, original));
    }

    // How it ends.

    private Mono<Mono<Void>> finished() {
        Mono<Void> own = ownResponse;
        if (own != null) {
            return endRun().then(unlessRefused(() -> response.replaceWith(own)));
        }
        return answer(() -> keeping.toStore(response.snapshot(keeping::keepsHeader)))
                .then(unlessRefused(response::send));
    }

    /** No exception handler has answered it, so the server's own will, with an error page. */
    private Mono<Mono<Void>> failed(Throwable thrown) {
        if (ownResponse != null && !OwnNo.isDenial(thrown)) {
            // Advice tripped over the missing result, which must not stop a replay.
            return finished();
        }
        Run current = run;
        if (current != null) {
            HandlerInspector.unhandled(current, thrown, pageStatus(thrown), keeping::toStore);
        }
        return endRun().then(unlessRefused(() -> response.replaceWith(Mono.error(thrown))));
    }

    /** Gives what to send once the run has ended: that, or the run's {@link Run#refusal} if nothing has left yet. */
    private Mono<Mono<Void>> unlessRefused(Supplier<Mono<Void>> answer) {
        return Mono.fromSupplier(() -> {
            Run current = run;
            IdempotencyException instead = current == null || isFlowing() ? null : current.refusal();
            if (instead == null) {
                return answer.get();
            }
            Mono<Void> refusal = counted(instead);
            answerWith(refusal);
            return response.replaceWith(refusal);
        });
    }

    private static int pageStatus(Throwable thrown) {
        if (thrown instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(thrown.getClass(), ResponseStatus.class);
        return declared == null ? 500 : declared.code().value();
    }

    private Mono<Void> answer(Supplier<Answer> storedForm) {
        Run current = run;
        if (current != null) {
            keeping.beforeAnswer(current, response.status(), response.getHeaders());
            current.answered(response.status(), storedForm);
        }
        return endRun();
    }

    /** A replay or a refusal is not the answer of any run that went before it. */
    private void mark(HttpHeaders headers) {
        Run current = run;
        if (current != null && ownResponse == null) {
            OutcomeHeaders.of(headers).markAsAnswerOf(current);
        }
    }

    /** Goes on once the store has been told, and not on the thread that brings its reply. */
    private Mono<Void> endRun() {
        Run current = run;
        CompletableFuture<?> stored = current == null ? null : current.endWithoutWaiting();
        return stored == null || stored.isDone()
                ? Mono.empty()
                : Mono.fromFuture(stored, true).publishOn(Schedulers.parallel()).then();
    }

    /** Work that still runs keeps its key until it ends. */
    private void endWorksSide() {
        Run current = run;
        if (current != null) {
            current.answerLost();
        }
        endSide();
    }

    private void endClientsSide() {
        incoming.dropOnceConsumed();
        endSide();
    }

    private void endSide() {
        if (sides.decrementAndGet() == 0) {
            account.close();
        }
    }
}
