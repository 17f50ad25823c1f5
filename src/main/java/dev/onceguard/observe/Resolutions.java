package dev.onceguard.observe;

import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.store.Found;
import dev.onceguard.record.store.Settlements;
import dev.onceguard.run.Doubts;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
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
    private final GivenResponse.Format responses;

    boolean apply(EntryId id, Resolution resolution, @Nullable String result, String who) {
        RecordId record = id.record() != null ? id.record() : listings.search(id.owner());
        Assert.isTrue(
                result == null
                        || (resolution == Resolution.DONE
                                && (id.step() != null || (record != null && record.isStep()))),
                "result is only for a step that is settled as done, or for a gateway's run together with a status");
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

    /** Settles a gateway's run with the response that its retry is to get. */
    boolean answer(EntryId id, Resolution resolution, GivenResponse response, String who) {
        Assert.isTrue(resolution == Resolution.DONE, "status is only for a run that is settled as done");
        Answer answer = response.toAnswer(json, responses);
        RecordId record = id.record() != null ? id.record() : listings.search(id.owner());
        RecordView found = record == null ? null : doubts.find(record);
        if (found == null || found.state() == RecordState.DONE) {
            return false;
        }
        Forwarded forwarded = found.forwarded();
        if (forwarded == null) {
            throw new IllegalArgumentException(
                    "status is only for an entry of a gateway that shows its method and path");
        }
        return doubts.settle(found.id(), id.owner(), forwarded.bound(answer), who);
    }

    boolean erase(RecordId record, String who) {
        return journals.erase(journals.find(record), who);
    }
}
