package dev.onceguard.steps;

import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Submission;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.testing.App;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One operation's record, as an operator sees it and as time or damage may change it. */
public record StoredOperation(App app, String type, String key, RecordId id) {
    public static final String ENDPOINT = "/actuator/onceguard";

    public StoredOperation(App app, String type, String key) {
        this(app, type, key, key.startsWith(type + ":") ? RecordId.ofToken(key) : RecordId.ofKey(type, "", key));
    }

    public Slot slot() {
        return slot(id);
    }

    public Slot slot(RecordId name) {
        return app.bean(Engine.class).store.await(store -> store.read(name, Store.WHOLE));
    }

    /** Whether nothing is left of it but its answer. */
    public boolean isFinal() {
        return slot() instanceof Slot.Row row && row.kind() == Slot.Kind.FINAL;
    }

    /** Writes what a claim that was made at that time would, with a change. It returns the claim. */
    public static Claim plant(
            App app, Submission submission, long startedAt, BiFunction<OperationRecord, Long, OperationRecord> change) {
        Duration day = Duration.ofDays(1);
        Claim claim =
                new Claim(submission, null, UUID.randomUUID(), Claim.Mode.HOLD, true, day, day, day, day, startedAt);
        app.bean(Engine.class)
                .records
                .change(
                        Edit.of(Found.vacant(claim.id(), Slot.EMPTY)),
                        found -> change.apply(
                                Ownership.claimed(
                                        Found.vacant(claim.id(), Slot.EMPTY).record(), claim, found.now()),
                                found.now()))
                .join();
        return claim;
    }

    public OperationRecord record() {
        return app.bean(Engine.class).records.read(id, Store.WHOLE).join().record();
    }

    public void change(RecordId name, Function<Slot.Row, Slot> change) {
        await().pollInterval(Duration.ofMillis(5)).until(() -> {
            Slot.Row seen = (Slot.Row) slot(name);
            Slot next = change.apply(seen);
            return app.bean(Engine.class)
                    .store
                    .await(store -> store.swap(name, seen, next, 0))
                    .isStill(next);
        });
    }

    /** As if that much time had passed with no renewal. */
    public void age(Duration time) {
        long millis = time.toMillis();
        change(id, seen -> seen.withAge(seen.age() + millis)
                .withLease(seen.lease() - millis)
                .withLife(seen.life() - millis)
                .withVersion(seen.version() + 1));
    }

    /** As if its try had hung for that long, with its lease renewed. */
    public void hang(Duration time) {
        change(id, seen -> seen.withAge(seen.age() + time.toMillis()).withVersion(seen.version() + 1));
    }

    public JsonNode shown() {
        return app.get(ENDPOINT + "?type=" + type + "&key=" + key).send().json();
    }

    public String state() {
        return shown().path("state").asString("none");
    }

    /** Each step with its state. */
    public List<String> steps() {
        return shown().get("steps")
                .valueStream()
                .map(step ->
                        step.get("step").asString() + " " + step.get("state").asString())
                .toList();
    }

    /** Its entries in one of the operator's lists. */
    public List<JsonNode> listedIn(String list) {
        // An empty list is left out, so a 503 would read as one.
        return await().pollDelay(Duration.ZERO)
                .until(app.get(ENDPOINT + "?limit=1000")::send, reply -> reply.status() == 200)
                .json()
                .path(list)
                .valueStream()
                .filter(entry -> entry.path("key").asString("").equals(key)
                        || entry.get("record").asString().equals(id.opaque()))
                .toList();
    }

    /** The list and the state of each of its entries. */
    public List<String> listed() {
        return Stream.of("inDoubt", "unfinished")
                .flatMap(list -> listedIn(list).stream()
                        .map(entry -> list + " "
                                + (entry.has("step") ? entry.get("step").asString() + " " : "")
                                + entry.get("state").asString()))
                .toList();
    }

    /** How many operations of its type have had that outcome. */
    public double counted(String outcome) {
        Counter counter = app.bean(MeterRegistry.class)
                .find("onceguard.operations")
                .tags("type", type, "outcome", outcome)
                .counter();
        return counter == null ? 0 : counter.count();
    }

    public String post(JsonNode entry, String resolution) {
        return app.post(ENDPOINT + "/" + entry.get("id").asString())
                .json("{\"resolution\":\"" + resolution + "\"}")
                .outcome();
    }
}
