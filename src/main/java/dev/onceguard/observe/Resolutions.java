package dev.onceguard.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.engine.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorEndpoint.ResponseFormat;
import dev.onceguard.record.Forwarded;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.Assert;

/** Carries out what an operator has decided. Each method returns false if the record is running or has changed, and throws an IllegalArgumentException for a slip. */
@RequiredArgsConstructor
final class Resolutions {
    private final Settlements records;
    private final Listings listings;
    private final JsonValues json;
    private final ResponseFormat responses;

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

    /** The response that an operator gives for a gateway's run, as it was typed. An IllegalArgumentException names a slip. */
    record GivenResponse(
            String status,
            @Nullable String contentType,
            @Nullable String location,
            @Nullable String body) {
        Answer toAnswer(JsonValues json, ResponseFormat format) {
            Assert.isTrue(
                    status.strip().matches("(?!206|304)[2-5]\\d\\d"),
                    "status must be from 200 to 599, and neither 206 nor 304");
            List<Map.Entry<String, String>> headers = new ArrayList<>();
            if (body != null) {
                String type = header("contentType", requireNonNullElse(contentType, MediaType.APPLICATION_JSON_VALUE));
                if (MediaType.parseMediaType(type).getSubtype().endsWith("json")) {
                    json.given(body);
                }
                headers.add(Map.entry(HttpHeaders.CONTENT_TYPE, type));
            }
            if (location != null) {
                headers.add(Map.entry(HttpHeaders.LOCATION, header("location", location)));
            }
            return format.of(
                    Integer.parseInt(status.strip()),
                    headers,
                    requireNonNullElse(body, "").getBytes(UTF_8));
        }

        private static String header(String name, String value) {
            Assert.isTrue(value.strip().matches("[ -~]{1,4000}"), () -> name + " must be one line of ASCII");
            return value.strip();
        }
    }
}
