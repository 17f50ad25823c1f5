package dev.onceguard.steps;

import dev.onceguard.OperationEnded;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.Notices;
import dev.onceguard.record.Records;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.Stages;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;

/** Publishes the events that a record owes, and then takes them out of it. It blocks. */
@RequiredArgsConstructor
public final class Announcer {
    private final Records records;
    private final Backlog backlog;

    /** Calls the application's listeners, and never throws. */
    private final Consumer<OperationEnded> listeners;

    /** If this instance dies meanwhile, another publishes them after this time. */
    private final Duration lease;

    /** It does nothing unless they are due. Returns the record as it then stands. */
    Found announce(Found seen) {
        if (seen.record().notices().isEmpty()) {
            return seen;
        }
        Found taken = Stages.await(records.change(
                        Edit.of(seen), found -> Notices.taken(found.record(), lease.toMillis(), found.now())))
                .after();
        if (taken != null) {
            List<OperationEnded> events = taken.record().notices();
            events.forEach(listeners);
            Stages.await(backlog.send(
                    seen.id(),
                    () -> records.change(Edit.of(taken), found -> Notices.published(found.record(), events))));
        }
        return Stages.await(records.read(seen.id(), 0));
    }
}
