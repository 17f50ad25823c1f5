package dev.onceguard.run;

import static java.util.Objects.requireNonNullElseGet;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Stages;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;

/** Decides whether a submission runs, replays or is refused. Every way in to the library comes through here. */
public final class Guard {
    private final StoreClient store;
    private final Bidder bidder;
    private final Journaling journals;
    private final Sealing sealing;
    private final Transactions transactions;
    private final GuardEvents events;
    private final KnownTypes known;
    private final Settings settings;

    // Owners count up from a random start, which is as unique as a random UUID for each and far cheaper.
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong attempts = new AtomicLong(instance.getLeastSignificantBits());

    public Guard(
            StoreClient store,
            Doubts doubts,
            Journaling journals,
            Sealing sealing,
            Transactions transactions,
            GuardEvents events,
            KnownTypes known,
            Settings settings) {
        this.store = store;
        this.bidder = new Bidder(store, doubts, journals, sealing, settings);
        this.journals = journals;
        this.sealing = sealing;
        this.transactions = transactions;
        this.events = events;
        this.known = known;
        this.settings = settings;
    }

    /** Throws an IllegalArgumentException if this guard cannot carry the policy out. */
    public void check(Policy policy, @Nullable WorkMethod method) {
        transactions.check(policy, method);
        if (!policy.isStep()) {
            known.noteRetention(policy);
        }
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
        return submission == null
                ? withoutKey(policy, call, trace)
                : carryOut(
                        policy,
                        submission,
                        () -> CallingThread.await(here -> decide(policy, submission, call, transactions, here)),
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
        CompletableFuture<Decision> decided = decide(policy, submission, call, callers, blocking);
        return decided.handleAsync(
                (decision, failure) -> carryOut(policy, submission, () -> Stages.await(decided), call, callers, trace),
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

    @SneakyThrows
    private @Nullable Object carryOut(
            Policy policy,
            Submission submission,
            Supplier<Decision> decided,
            GuardedCall call,
            Transactions callers,
            Trace trace) {
        Evidence evidence = Evidence.ofCall(policy);
        Decision decision;
        RunRecord record;
        try {
            decision = decided.get();
            if (!(decision.result() instanceof ClaimResult.Granted)) {
                return replay(policy, decision, call::replay, trace);
            }
            record = requireNonNullElseGet(decision.journal(), () -> first(policy, decision));
        } catch (Throwable e) {
            events.notRun(submission, trace, e);
            throw e;
        }
        return new Run(
                        events,
                        trace,
                        policy,
                        decision.claim(),
                        evidence,
                        settings.retryFor(),
                        record,
                        run -> callers.of(run, call.method()))
                .perform(call);
    }

    private RunRecord first(Policy policy, Decision granted) {
        int number = ((ClaimResult.Granted) granted.result()).number();
        return policy.undoes()
                ? journals.first(policy, granted.claim(), number)
                : new PlainRecord(store, sealing, granted.claim(), number);
    }

    /** Runs work that its journal has granted: a step, an undo, or a try in the background. */
    public @Nullable Object perform(Policy policy, Claim claim, RunRecord record, GuardedCall call, Trace trace)
            throws Throwable {
        return new Run(
                        events,
                        trace,
                        policy,
                        claim,
                        Evidence.apart(),
                        settings.retryFor(),
                        record,
                        run -> transactions.of(run, call.method()))
                .perform(call);
    }

    private CompletableFuture<Decision> decide(
            Policy policy, Submission submission, GuardedCall call, Transactions callers, Executor blocking) {
        Claim claim = claim(policy, submission, call.forwarded());
        return callers.makeWayFor(claim.id())
                .thenCompose(free -> bidder.decide(policy, claim, call, callers, blocking));
    }

    /** Returns what the reader makes of the first answer, or throws the refusal. */
    private <T extends @Nullable Object> T replay(
            Policy policy, Decision decision, Function<Answer, T> reader, Trace trace) {
        ClaimResult result = decision.result() instanceof ClaimResult.Done done
                ? sealing.open(decision.claim().submission(), done)
                : decision.result();
        if (!(result instanceof ClaimResult.Done done && policy.replays(done.answer()))) {
            throw refusal(result);
        }
        T replayed = reader.apply(done.answer());
        events.count(policy, "replayed");
        trace.end("replayed");
        return replayed;
    }

    /** Spends a token by hand, and returns the owner that can release it. */
    UUID spend(Submission token) {
        Claim claim = claim(token, null, UUID.randomUUID(), Claim.Mode.SPEND, settings.retention());
        ClaimResult result = Stages.await(store.claim(claim));
        if (result instanceof ClaimResult.Granted) {
            return claim.owner();
        }
        throw refusal(result);
    }

    /** The claim of a new attempt. */
    public Claim claim(Policy policy, Submission submission) {
        return claim(policy, submission, null);
    }

    private Claim claim(Policy policy, Submission submission, @Nullable Forwarded forwarded) {
        return claim(
                submission,
                forwarded,
                new UUID(instance.getMostSignificantBits(), attempts.incrementAndGet()),
                policy.reruns() ? Claim.Mode.RERUN : Claim.Mode.HOLD,
                known.retention(policy));
    }

    private Claim claim(
            Submission submission, @Nullable Forwarded forwarded, UUID owner, Claim.Mode mode, Duration retention) {
        return new Claim(
                submission,
                sealing.conceal(submission, forwarded),
                owner,
                mode,
                settings.lease(),
                retention,
                settings.tokenTtl(),
                System.currentTimeMillis(),
                Claim.SMALL_ANSWER);
    }

    private static IdempotencyException refusal(ClaimResult result) {
        return result instanceof ClaimResult.Cancelled
                ? IdempotencyException.ofCancelled()
                : new IdempotencyException(
                        result instanceof ClaimResult.Refused refused ? refused.code() : RefusalCode.DUPLICATE);
    }
}
