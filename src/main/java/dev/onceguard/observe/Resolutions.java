package dev.onceguard.observe;

import dev.onceguard.core.Doubts;
import dev.onceguard.core.journal.Settling;
import dev.onceguard.core.journal.store.Found;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Carries out what an operator has decided. */
@RequiredArgsConstructor
public final class Resolutions {
    private final Doubts doubts;
    private final Settlements journals;
    private final Listings listings;
    private final JsonValues json;

    /** Returns false if the record is running or has changed. It throws an IllegalArgumentException for a slip. */
    boolean apply(EntryId id, String resolution, @Nullable String result, String who) {
        Assert.isTrue(Set.of("rerun", "done", "close").contains(resolution), "resolution must be rerun, done or close");
        RecordId record = id.record() != null ? id.record() : listings.search(id.owner());
        Assert.isTrue(
                result == null
                        || (resolution.equals("done") && (id.step() != null || (record != null && record.isStep()))),
                "result is only for a step that is settled as done");
        Answer given = result == null ? Answer.NONE : json.given(result);
        if (record == null) {
            return false;
        }
        Found found = journals.find(record);
        if (!(found.slot() instanceof Slot.Versioned)) {
            return id.step() == null
                    && doubts.settle(record, id.owner(), resolution.equals("rerun") ? null : given, who);
        }
        if (found.isUnreadable()) {
            Assert.isTrue(
                    resolution.equals("close") && id.step() == null,
                    "This journal is damaged, or sealed with a key that is not in onceguard.encryption.keys. Use an instance that has the key, or post close");
            return journals.closeUnread(found, id.owner(), who);
        }
        return journals.settle(
                found.id(),
                id.owner(),
                id.step() == null ? ofOperation(resolution) : ofStep(id, resolution, given),
                who,
                id.step() == null ? resolution : resolution + " for one step");
    }

    private static Settlements.Move ofOperation(String resolution) {
        return switch (resolution) {
            case "rerun" -> Settling::rerun;
            case "done" -> Settling::done;
            default -> Settling::closed;
        };
    }

    private static Settlements.Move ofStep(EntryId id, String resolution, Answer result) {
        return switch (resolution) {
            case "rerun" -> (journal, now) -> Settling.stepFailed(journal, id.stepIn(journal), now);
            case "done" -> (journal, now) -> Settling.stepDone(journal, id.stepIn(journal), result, now);
            default -> throw new IllegalArgumentException("A step is settled as done or rerun");
        };
    }
}
