package dev.onceguard.observe;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.engine.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorEndpoint.ResponseFormat;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Found;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.Settling;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.util.Assert;

/** Carries out what an operator has decided. Each method throws a {@link Refusal}, or an IllegalArgumentException for a slip. */
@RequiredArgsConstructor
final class Resolutions {
    private static final int MOST_AT_ONCE = 100;

    /** Between two actions on a selection, so that a provider which has just come back is not swamped. */
    private static final long PACE_NANOS = Duration.ofMillis(100).toNanos();

    /** How long an action waits for the end of a try that the background is making. */
    private static final long PATIENCE_NANOS = Duration.ofSeconds(3).toNanos();

    private final AtomicLong nextTurn = new AtomicLong(System.nanoTime());
    private final Settlements records;
    private final Listings listings;
    private final JsonValues json;
    private final ResponseFormat responses;

    void apply(EntryId id, Resolution resolution, @Nullable String result, Settlements.Actor who) {
        Assert.isTrue(
                result == null
                        || (resolution == Resolution.DONE && (id.step() != null || new RecordId(id.record()).isStep())),
                "result is only for a step that is settled as done, or for a gateway's run together with a status");
        settle(id, listings.names(List.of(id)), resolution, move(id, resolution, given(result)), who);
    }

    private Answer given(@Nullable String result) {
        try {
            return result == null ? Answer.NONE : json.given(result);
        } catch (IllegalArgumentException slip) {
            throw Refusal.ofResult(slip);
        }
    }

    private static Settlements.Move move(EntryId id, Resolution resolution, Answer given) {
        return (record, now) -> id.step() == null
                ? resolution.apply(record, given, now)
                : resolution.apply(record, id.stepIn(record), given, now);
    }

    /** Applies it to each in turn, and returns what each would have got by itself. All such requests to an instance share one pace. */
    List<Map<String, Object>> applyToAll(List<EntryId> ids, Resolution resolution, Settlements.Actor who) {
        Assert.isTrue(
                !ids.isEmpty() && ids.size() <= MOST_AT_ONCE,
                "ids must have from 1 to " + MOST_AT_ONCE + " ids, with commas between them");
        Map<String, RecordId> names = listings.names(ids);
        return ids.stream()
                .map(id -> {
                    WebEndpointResponse<Map<String, Object>> own = Refusal.answer(() -> {
                        awaitTurn();
                        settle(id, names, resolution, move(id, resolution, Answer.NONE), who);
                        return Map.of();
                    });
                    Map<String, Object> outcome = new LinkedHashMap<>(Map.of("id", id.text()));
                    outcome.put("status", own.getStatus());
                    outcome.putAll(requireNonNull(own.getBody()));
                    return outcome;
                })
                .toList();
    }

    @SneakyThrows(InterruptedException.class)
    private void awaitTurn() {
        long now = System.nanoTime();
        NANOSECONDS.sleep(nextTurn.updateAndGet(turn -> now + Math.max(0, turn - now) + PACE_NANOS) - PACE_NANOS - now);
    }

    /** Settles a gateway's run with the response that its retry is to get. */
    void answer(EntryId id, Resolution resolution, GivenResponse response, Settlements.Actor who) {
        Assert.isTrue(resolution == Resolution.DONE, "status is only for a run that is settled as done");
        settle(
                id,
                listings.names(List.of(id)),
                resolution,
                (record, now) -> {
                    Forwarded forwarded = record.forwarded();
                    if (forwarded == null) {
                        throw new IllegalArgumentException(
                                "status is only for an entry of a gateway that shows its method and path");
                    }
                    Answer answer = response.toAnswer(json, responses, forwarded.origin());
                    return resolution.apply(record, forwarded.bound(answer), now);
                },
                who);
    }

    private void settle(
            EntryId id,
            Map<String, RecordId> names,
            Resolution resolution,
            Settlements.Move move,
            Settlements.Actor who) {
        Found found = betweenTries(names.getOrDefault(id.record(), new RecordId(id.record())));
        resolution.requireReadable(found.record());
        if (found.state().isListed && id.stillFits(found, resolution)) {
            Found seen = found;
            Settlements.Act act = new Settlements.Act(
                    who,
                    resolution.code(),
                    id.step() == null ? "" : id.stepIn(seen.record()).name());
            Records.Outcome outcome = Refusal.ifUnconfirmed(
                    () -> records.settle(seen, latest -> id.stillFits(latest, resolution), move, act));
            if (outcome.after() != null) {
                return;
            }
            found = outcome.before();
        }
        throw found.state() == RecordState.RUNNING
                ? Refusal.running()
                : Refusal.changed(found.state().code(), listings.acts(found));
    }

    @SneakyThrows(InterruptedException.class)
    private Found betweenTries(RecordId id) {
        for (long start = System.nanoTime(); ; MILLISECONDS.sleep(50)) {
            Found found = records.find(id);
            if (found.state() != RecordState.RUNNING
                    || found.record().plan() == null
                    || System.nanoTime() - start > PATIENCE_NANOS) {
                return found;
            }
        }
    }

    /** Returns the name of the record whose data it has erased. What has ended has no version, so the state that was seen stands for one. */
    String erase(String type, String caller, String key, @Nullable String seen, Settlements.Actor who) {
        RecordId id = listings.name(type, caller, key);
        Settlements.Move erasing = (record, now) -> {
            String state = RecordState.of(record, now).code();
            if (seen != null && !Criteria.word(seen).equals(state)) {
                throw Refusal.changed(state, List.of());
            }
            return Settling.erased(record, now);
        };
        if (!Refusal.ifUnconfirmed(() -> records.erase(id, erasing, who))) {
            throw Refusal.noRecord();
        }
        return id.opaque();
    }
}
