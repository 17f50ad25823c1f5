package dev.onceguard.run;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.DoubtResolver;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Finds and settles runs whose outcome is unknown, for an operator or for the application's resolvers. It blocks, except to explain one. */
@CommonsLog
@RequiredArgsConstructor
public final class Doubts {
    private final TimedStore store;
    private final Sealing sealing;

    /** Lazy, since a resolver may well depend on the guard. */
    private final Supplier<List<DoubtResolver>> resolvers;

    public @Nullable RecordView find(RecordId id) {
        return store.await(target -> target.find(id)).map(sealing::reveal).orElse(null);
    }

    /** As {@link Store#scan}, with what is sealed opened. */
    public RecordView.Page scan(String cursor, int count) {
        RecordView.Page step = store.await(target -> target.scan(cursor, count));
        return new RecordView.Page(step.records().stream().map(sealing::reveal).toList(), step.next(), step.partial());
    }

    /** Tells the operator what the backend did, if the claim's run is in doubt. It is tried once, since nothing else depends on it. */
    public CompletableFuture<?> explain(Claim claim, Forwarded forwarded) {
        return store.call(target -> target.read(claim.id()))
                .thenCompose(seen -> seen instanceof Slot.Owned run && run.is(RecordState.IN_DOUBT, claim.owner())
                        ? store.call(target -> target.swap(
                                claim.id(),
                                run,
                                run.withAttempt(
                                        run.attempt().withSubmission(sealing.conceal(claim.submission(), forwarded)))))
                        : CompletableFuture.completedFuture(false));
    }

    /** Returns true if the record may have changed, so that another claim is worth making. */
    boolean askResolvers(RecordId id) {
        return withResolvers(ask -> {
            RecordView record = find(id);
            RecordView.Attempted run = record == null ? null : record.run();
            if (record == null || run == null || !record.isUnsettled()) {
                return true;
            }
            Submission first = run.submission();
            if (first.request().equals(Digest.UNKNOWN)) {
                // Its derived key cannot be known, and a provider would say of another that it never had it.
                return false;
            }
            DoubtResolver.Resolution resolution = ask.resolve(new DoubtResolver.Doubt(
                    first.type(),
                    first.key(),
                    first.caller(),
                    new Attempt(run.number(), first.derivedKey()),
                    Instant.ofEpochMilli(run.startedAt())));
            if (resolution != DoubtResolver.Resolution.UNKNOWN) {
                settle(
                        id,
                        run.owner(),
                        resolution == DoubtResolver.Resolution.RERUN ? null : Answer.NONE,
                        "A DoubtResolver");
            }
            return resolution != DoubtResolver.Resolution.UNKNOWN;
        });
    }

    /** Gives the action one resolver that asks them all in turn. Returns false if there are none, or if anything throws. */
    public boolean withResolvers(Predicate<DoubtResolver> action) {
        try {
            List<DoubtResolver> all = resolvers.get();
            return !all.isEmpty()
                    && action.test(doubt -> all.stream()
                            .map(resolver -> requireNonNull(resolver.resolve(doubt)))
                            .filter(resolution -> resolution != DoubtResolver.Resolution.UNKNOWN)
                            .findFirst()
                            .orElse(DoubtResolver.Resolution.UNKNOWN));
        } catch (RuntimeException e) {
            log.warn("A run stays in doubt, because settling it threw "
                    + e.getClass().getName());
            return false;
        }
    }

    /** Makes the run done with the answer, or frees it if that is null. Returns false unless that very attempt is in doubt or lapsed. */
    public boolean settle(RecordId id, UUID owner, @Nullable Answer answer, String by) {
        RecordView record = store.await(target -> target.find(id)).orElse(null);
        RecordView.Attempted run = record == null ? null : record.run();
        if (record == null || run == null) {
            return false;
        }
        Answer stored = answer == null ? null : sealing.settling(record, answer);
        if (!store.await(target -> target.resolve(id, owner, stored))) {
            return false;
        }
        log.info(by + " resolved the attempt " + owner + " of "
                + run.submission().type() + " as " + (answer == null ? "rerun" : "done"));
        return true;
    }
}
