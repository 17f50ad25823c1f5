package dev.onceguard.engine;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Claims;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.Policy;
import dev.onceguard.run.RunRecord;
import dev.onceguard.run.Runner;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.steps.Grants;
import dev.onceguard.store.Stages;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;

/** Decides whether a submission runs, replays or is refused. Every way in to the library comes through here. */
@RequiredArgsConstructor(access = AccessLevel.PACKAGE)
public final class Guard {
    private final Claims claims;
    private final Bidder bidder;
    private final Grants grants;
    private final Runner runner;
    private final Transactions transactions;
    private final GuardEvents events;
    private final KnownTypes known;

    /** Throws an IllegalArgumentException if this guard cannot carry the policy out. */
    public void check(Policy policy, @Nullable WorkMethod method) {
        runner.check(policy, method);
        known.noteRetention(policy);
    }

    /** An annotation or a rule has this policy, so the application may ask about its keys. */
    public void declare(Policy policy) {
        known.note(policy, false);
    }

    /** The policy guards requests, so their clients may ask about their keys. */
    public void serve(Policy policy) {
        known.note(policy, true);
    }

    /** Runs the call or replays its answer, on this thread, or throws the refusal. With no key, the submission is null. */
    public @Nullable Object execute(Policy policy, @Nullable Submission submission, GuardedCall call) throws Throwable {
        Trace trace = events.trace(policy, submission);
        if (submission == null) {
            return withoutKey(policy, call, trace);
        }
        Claim claim = claims.of(policy, submission, call.forwarded());
        return carryOut(
                policy,
                claim,
                () -> CallingThread.await(here -> decide(policy, claim, call, transactions, here)),
                call,
                transactions,
                trace);
    }

    /**
     * As {@link #execute}, for a thread that must not block. The call must not block either.
     *
     * @param callers what {@link #transactionsIn} gave for the caller's context
     * @param blocking runs what may block, such as a resolver
     * @param work starts the call
     */
    public CompletableFuture<@Nullable Object> executeAsync(
            Policy policy,
            @Nullable Submission submission,
            GuardedCall call,
            Transactions callers,
            Executor blocking,
            Executor work) {
        Trace trace = events.trace(policy, submission);
        if (submission == null) {
            return CompletableFuture.supplyAsync(() -> withoutKey(policy, call, trace), Runnable::run);
        }
        Claim claim = claims.of(policy, submission, call.forwarded());
        CompletableFuture<Decision> decided = decide(policy, claim, call, callers, blocking);
        return decided.handleAsync(
                (decision, failure) -> carryOut(policy, claim, () -> Stages.await(decided), call, callers, trace),
                work);
    }

    /** The function reads the context of reactive code. */
    public Transactions transactionsIn(Function<Object, @Nullable Object> context) {
        return transactions.in(context);
    }

    /** For an adapter that lets a request with no key pass by itself. */
    public void countUnguarded(Policy policy) {
        events.count(policy, "unguarded");
    }

    @SneakyThrows
    private @Nullable Object withoutKey(Policy policy, GuardedCall call, Trace trace) {
        if (policy.required()) {
            trace.end(RefusalCode.KEY_MISSING.code());
            throw new IdempotencyException(RefusalCode.KEY_MISSING);
        }
        countUnguarded(policy);
        Runnable leave = trace.enter();
        try {
            return CurrentWork.unguarded(call, trace);
        } finally {
            leave.run();
            trace.end("unguarded");
        }
    }

    private CompletableFuture<Decision> decide(
            Policy policy, Claim claim, GuardedCall call, Transactions callers, Executor blocking) {
        return callers.makeWayFor(claim.id())
                .thenCompose(free -> bidder.decide(policy, claim, call.account(), callers, blocking));
    }

    @SneakyThrows
    private @Nullable Object carryOut(
            Policy policy,
            Claim claim,
            Supplier<Decision> decided,
            GuardedCall call,
            Transactions callers,
            Trace trace) {
        Evidence evidence = Evidence.ofCall(policy);
        RunRecord record;
        try {
            Decision decision = decided.get();
            if (decision.bid() != Bid.GRANTED && decision.bid() != Bid.RECEIPT) {
                return replay(policy, claim, decision, call, trace);
            }
            record = decision.bid() == Bid.GRANTED
                    ? grants.granted(policy, claim, decision.before(), decision.latest(), call.resumable())
                    : grants.receipt(policy, claim, decision.latest());
        } catch (Throwable e) {
            if (e instanceof IdempotencyException refusal && refusal.code() == RefusalCode.STORE_UNAVAILABLE) {
                evidence.tellOuterWorkThatNothingStands();
            }
            events.notRun(claim.submission(), trace, e);
            throw e;
        }
        return runner.perform(policy, claim, record, call, trace, evidence, callers);
    }

    /** Returns what the call makes of the first answer, or throws the refusal. */
    private @Nullable Object replay(Policy policy, Claim claim, Decision decision, GuardedCall call, Trace trace) {
        if (decision.bid() != Bid.ENDED || !policy.replays(decision.answer())) {
            throw decision.refusal(claim.submission());
        }
        Object replayed = call.replay(decision.answer());
        events.count(policy, "replayed");
        trace.end("replayed");
        return replayed;
    }
}
