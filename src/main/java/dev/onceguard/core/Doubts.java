package dev.onceguard.core;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.DoubtResolver;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Store;
import dev.onceguard.store.Submission;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** Settles runs whose outcome is unknown, for an operator or for the application's resolvers. */
@CommonsLog
@RequiredArgsConstructor
public final class Doubts {
    private final Store store;

    /** Lazy, since a resolver may well depend on the guard. */
    private final Supplier<List<DoubtResolver>> resolvers;

    /** Returns true if the record may have changed, so that another claim is worth making. */
    boolean askResolvers(RecordId id) {
        try {
            List<DoubtResolver> all = resolvers.get();
            RecordView record = all.isEmpty() ? null : store.find(id);
            RecordView.Attempted run = record == null ? null : record.run();
            if (record == null || run == null || !record.isUnsettled()) {
                return !all.isEmpty();
            }
            Submission first = run.submission();
            var doubt = new DoubtResolver.Doubt(
                    first.type(),
                    first.key(),
                    first.caller(),
                    new Attempt(run.number(), first.derivedKey()),
                    Instant.ofEpochMilli(run.startedAt()));
            for (DoubtResolver resolver : all) {
                DoubtResolver.Resolution resolution = requireNonNull(resolver.resolve(doubt));
                if (resolution != DoubtResolver.Resolution.UNKNOWN) {
                    settle(id, run.owner(), resolution == DoubtResolver.Resolution.RERUN, "A DoubtResolver");
                    return true;
                }
            }
        } catch (RuntimeException e) {
            log.warn("A run stays in doubt, because settling it threw "
                    + e.getClass().getName());
        }
        return false;
    }

    /** Returns false unless that very attempt is in doubt or lapsed. */
    public boolean settle(RecordId id, UUID owner, boolean rerun, String by) {
        RecordView record = store.find(id);
        RecordView.Attempted run = record == null ? null : record.run();
        if (run == null || !store.resolve(id, owner, rerun)) {
            return false;
        }
        log.info(by + " resolved the attempt " + owner + " of "
                + run.submission().type() + " as " + (rerun ? "rerun" : "done"));
        return true;
    }
}
