package dev.onceguard.steps;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.Need;
import dev.onceguard.record.Notices;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Records;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Claims;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Runner;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Makes one try at an operation that is due. It blocks. */
@CommonsLog
@RequiredArgsConstructor
public final class Resumer {
    /** By their business types. */
    private final Map<String, Finishable> methods = new ConcurrentHashMap<>();

    private final Records records;
    private final Claims claims;
    private final Grants grants;
    private final Runner runner;
    private final Announcer announcer;
    private final GuardEvents events;
    /** This application's. */
    private final Sender sender;

    /** Start-up makes sure that a type has only one. */
    public void add(Finishable method) {
        methods.put(method.policy().type(), method);
    }

    public boolean hasMethods() {
        return !methods.isEmpty();
    }

    /** It is empty for one that this instance can never take: it cannot read the record, lacks the method, or is another application. */
    CompletableFuture<Optional<String>> typeUnlessForeign(RecordId id) {
        return records.read(id, 0).thenApply(found -> Optional.of(found.record())
                .filter(record -> record.phase() != OperationRecord.Phase.UNREADABLE
                        && ((record.plan() == null && record.notices().isEmpty()) || method(record) != null))
                .map(record -> record.submission().type()));
    }

    private @Nullable Finishable method(OperationRecord record) {
        return isOurs(record) ? methods.get(record.submission().type()) : null;
    }

    private boolean isOurs(OperationRecord record) {
        return record.submission().sender().differenceFrom(sender) == null;
    }

    /** Whether {@link #callPerson} has something to do. A try may hang, and there may be no instance that can make one. */
    boolean owesEvent(Found found) {
        OperationRecord record = found.record();
        return isOurs(record)
                && record.phase() != OperationRecord.Phase.UNREADABLE
                // A write would take its record from an earlier release that is running it.
                && (found.slot().isCurrent() || !record.isRunning(found.now()))
                && found.need() != Need.NONE
                && (!record.notices().isEmpty() || Notices.calling(record, found.now()) != null);
    }

    /** Says that it needs a person, unless that has been said. Returns false if the store does not answer. */
    boolean callPerson(RecordId id) {
        try {
            Found latest = Stages.await(records.change(
                            Edit.of(id),
                            found -> owesEvent(found) ? Notices.calling(found.record(), found.now()) : null))
                    .latest();
            if (owesEvent(latest)) {
                announcer.announce(latest);
            }
            return true;
        } catch (StoreException logged) {
            return false;
        }
    }

    /** It does nothing unless the operation or an event of it is still due, and the store answers. Returns false if another has been quicker. */
    public boolean resume(RecordId id) {
        try {
            Found seen = Stages.await(records.read(id, 0));
            Finishable method = method(seen.record());
            if (method == null || (!seen.isDue() && seen.record().notices().isEmpty())) {
                return false;
            }
            seen = announcer.announce(seen);
            if (seen.isDue()) {
                try {
                    resume(seen, method);
                } finally {
                    announcer.announce(Stages.await(records.read(id, 0)));
                }
            }
        } catch (Throwable e) {
            // The store or the try has logged that, and the record says when the next try is due.
            log.debug("A try in the background ended with " + e.getClass().getName());
        }
        return true;
    }

    private void resume(Found seen, Finishable method) throws Throwable {
        Policy policy = method.policy();
        Submission submission = seen.record().submission();
        Claim claim = claims.of(policy, submission, null);
        Found own = Stages.await(claims.send(
                        claim,
                        true,
                        Edit.of(seen),
                        found -> found.slot().isStill(seen.slot())
                                ? Schedule.resumed(found.record(), claim, found.now())
                                : null))
                .after();
        if (own == null) {
            return;
        }
        if (!own.record().isHeldBy(claim.owner())) {
            Reports.of(seen.record(), own.record(), own.now(), true, events);
            return;
        }
        try (Finishable.Call call = method.callFor(submission.caller())) {
            runner.perform(
                    policy, claim, grants.inBackground(policy, claim, own), call, events.trace(policy, submission));
        }
    }
}
