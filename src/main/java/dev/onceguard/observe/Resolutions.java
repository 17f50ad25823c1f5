package dev.onceguard.observe;

import dev.onceguard.core.Doubts;
import dev.onceguard.core.journal.store.Found;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Carries out what an operator has decided. Each method returns false if the record is running or has changed, and throws an IllegalArgumentException for a slip. */
@RequiredArgsConstructor
public final class Resolutions {
    private final Doubts doubts;
    private final Settlements journals;
    private final Listings listings;
    private final JsonValues json;

    boolean apply(EntryId id, Resolution resolution, @Nullable String result, String who) {
        RecordId record = id.record() != null ? id.record() : listings.search(id.owner());
        Assert.isTrue(
                result == null
                        || (resolution == Resolution.DONE
                                && (id.step() != null || (record != null && record.isStep()))),
                "result is only for a step that is settled as done");
        Answer given = result == null ? Answer.NONE : json.given(result);
        if (record == null) {
            return false;
        }
        Found found = journals.find(record);
        if (!(found.slot() instanceof Slot.Versioned)) {
            Assert.isTrue(
                    !(found.slot() instanceof Slot.Owned)
                            || resolution == Resolution.DONE
                            || resolution == Resolution.RERUN,
                    "A run that has no steps is settled as done or rerun");
            return id.step() == null
                    && doubts.settle(record, id.owner(), resolution == Resolution.RERUN ? null : given, who);
        }
        if (found.isUnreadable()) {
            Assert.isTrue(
                    resolution == Resolution.CLOSE_UNSETTLED && id.step() == null,
                    "This journal is damaged, or sealed with a key that is not in onceguard.encryption.keys. Use an instance that has the key, or post close_unsettled");
            return journals.closeUnread(found, id.owner(), who);
        }
        return id.step() == null
                ? journals.settle(found.id(), id.owner(), resolution.ofOperation(), who, resolution.code())
                : journals.settle(
                        found.id(),
                        id.owner(),
                        (journal, now) -> resolution.applyToStep(journal, id.stepIn(journal), given, now),
                        who,
                        resolution.code() + " for one step");
    }

    boolean erase(RecordId record, String who) {
        return journals.erase(journals.find(record), who);
    }
}
