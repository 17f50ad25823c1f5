package dev.onceguard.observe;

import dev.onceguard.core.Doubts;
import dev.onceguard.core.KnownTypes;
import dev.onceguard.core.journal.Journal;
import dev.onceguard.core.journal.Settling;
import dev.onceguard.core.journal.StepEntry;
import dev.onceguard.core.journal.store.Found;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Finds what an operator asks for. */
@RequiredArgsConstructor
public final class Listings {
    static final int LARGEST_PAGE = 1000;

    private final Doubts doubts;
    private final Settlements journals;
    private final KnownTypes known;

    Map<String, Object> page(String cursor, int limit) {
        Assert.isTrue(limit >= 1 && limit <= LARGEST_PAGE, "limit must be from 1 to " + LARGEST_PAGE);
        Assert.isTrue(cursor.matches("[\\w-]{0,1000}"), "cursor must be the next of an earlier page");
        RecordView.Page page = doubts.list(cursor, limit);
        List<Map<String, Object>> inDoubt = new ArrayList<>();
        List<Map<String, Object>> unfinished = new ArrayList<>();
        for (RecordView record : page.records()) {
            if (record.run() != null) {
                inDoubt.add(Descriptions.of(record));
            } else {
                sort(journals.find(record.id()), inDoubt, unfinished);
            }
        }
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("inDoubt", inDoubt);
        body.put("unfinished", unfinished);
        if (page.next() != null) {
            body.put("next", page.next());
        }
        if (page.partial() != null) {
            body.put("partial", page.partial());
        }
        return body;
    }

    private static void sort(Found found, List<Map<String, Object>> inDoubt, List<Map<String, Object>> unfinished) {
        Journal journal = found.journal();
        if (!found.slot().isUnsettled() || (journal == null && !found.isUnreadable())) {
            // It has moved on since the scan.
            return;
        }
        Map<String, Object> operation = Descriptions.of(found);
        boolean doubted =
                journal != null && (Settling.isInDoubt(journal, found.now()) || journal.phase() == Journal.Phase.LATE);
        (doubted ? inDoubt : unfinished).add(operation);
        if (journal != null && journal.phase() != Journal.Phase.LATE) {
            journal.entries().all().stream()
                    .filter(entry ->
                            entry.isUnsettled() && (journal.isUnderWay() || entry.state() == StepEntry.State.BEGUN))
                    .forEach(entry -> inDoubt.add(Descriptions.of(found, operation, entry)));
        }
    }

    /** One operation, or one step of it. Null if there is no such record. */
    @Nullable
    Map<String, Object> find(String type, String caller, String key, @Nullable String step) {
        RecordView record = doubts.find(RecordId.ofKey(type, caller, key));
        if (record == null && RecordId.isTokenOf(type, key)) {
            record = doubts.find(RecordId.ofToken(key));
        }
        Found found = record == null || record.state() != null ? null : journals.find(record.id());
        if (step == null) {
            return found != null ? Descriptions.of(found) : record == null ? null : describe(record, type);
        }
        Journal journal = found == null ? null : found.journal();
        StepEntry entry = journal == null ? null : journal.entry(step);
        if (found != null && entry != null) {
            return Descriptions.of(found, Descriptions.of(found), entry);
        }
        // Version 0.2.0 gave each step a record of its own. What bars that name is no record of the step.
        RecordView old = doubts.find(RecordId.ofStep(type, caller, key, step));
        return old == null || old.state() == null ? null : describe(old, type);
    }

    private Map<String, Object> describe(RecordView record, String type) {
        Map<String, Object> shown = Descriptions.of(record);
        if (record.state() == RecordState.DONE) {
            long expiry = System.currentTimeMillis() + record.lifeLeft();
            shown.put("expiresAt", Descriptions.time(expiry));
            KnownTypes.Uses uses = known.of(type);
            if (uses.shortest().equals(uses.longest())) {
                shown.put("endedAt", Descriptions.time(expiry - uses.longest().toMillis()));
            }
        }
        return shown;
    }

    /** The unsettled record of a token that this try owns. */
    @Nullable
    RecordId search(UUID owner) {
        for (String cursor = ""; cursor != null; ) {
            RecordView.Page page = doubts.list(cursor, LARGEST_PAGE);
            for (RecordView record : page.records()) {
                if (owner.equals(record.owner())) {
                    return record.id();
                }
            }
            cursor = page.next();
        }
        return null;
    }
}
