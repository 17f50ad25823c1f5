package dev.onceguard.observe;

import dev.onceguard.engine.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Forwarded;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Carries out what an operator has decided. Each method returns false if the record is running or has changed, and throws an IllegalArgumentException for a slip. */
@RequiredArgsConstructor
public final class Resolutions {
    private final Settlements records;
    private final Listings listings;
    private final JsonValues json;
    private final GivenResponse.Format responses;

    boolean apply(EntryId id, Resolution resolution, @Nullable String result, String who) {
        RecordId name = id.record();
        Assert.isTrue(
                result == null
                        || (resolution == Resolution.DONE && (id.step() != null || (name != null && name.isStep()))),
                "result is only for a step that is settled as done, or for a gateway's run together with a status");
        Answer given = result == null ? Answer.NONE : json.given(result);
        return id.step() == null
                ? settle(id, (record, now) -> resolution.apply(record, given, now), who, resolution.code())
                : settle(
                        id,
                        (record, now) -> resolution.apply(record, id.stepIn(record), given, now),
                        who,
                        resolution.code() + " for one step");
    }

    /** Settles a gateway's run with the response that its retry is to get. */
    boolean answer(EntryId id, Resolution resolution, GivenResponse response, String who) {
        Assert.isTrue(resolution == Resolution.DONE, "status is only for a run that is settled as done");
        Answer answer = response.toAnswer(json, responses);
        return settle(
                id,
                (record, now) -> {
                    Forwarded forwarded = record.forwarded();
                    if (forwarded == null) {
                        throw new IllegalArgumentException(
                                "status is only for an entry of a gateway that shows its method and path");
                    }
                    return resolution.apply(record, forwarded.bound(answer), now);
                },
                who,
                resolution.code());
    }

    private boolean settle(EntryId id, Settlements.Move move, String who, String what) {
        RecordId record = id.record() != null ? id.record() : listings.search(id.owner());
        return record != null && records.settle(record, id.owner(), move, who, what);
    }

    boolean erase(RecordId record, String who) {
        return records.erase(record, who);
    }
}
