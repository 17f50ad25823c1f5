package dev.onceguard.observe;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.core.Doubts;
import dev.onceguard.core.Retentions;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Submission;
import java.security.Principal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.util.Assert;

/** Lists, finds and settles runs. It never shows an answer. */
@WebEndpoint(id = "onceguard", defaultAccess = Access.READ_ONLY)
@RequiredArgsConstructor
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own Nullable.
public class OperatorEndpoint {
    private static final int LARGEST_PAGE = 1000;

    /** The attempt's owner, and for a key or a step its record's name. A token's name is the token, so it is searched for. */
    private static final Pattern ID =
            Pattern.compile("([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})([\\w-]{22}(?:\\.step)?)?");

    private final Doubts doubts;
    private final JsonValues json;
    private final Retentions retentions;

    /** With a type and a key it finds that record, or that step of it. With neither it lists a page of those in doubt. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> read(
            @org.springframework.lang.Nullable @Nullable String type,
            @org.springframework.lang.Nullable @Nullable String key,
            @org.springframework.lang.Nullable @Nullable String caller,
            @org.springframework.lang.Nullable @Nullable String step,
            @org.springframework.lang.Nullable @Nullable String cursor,
            @org.springframework.lang.Nullable @Nullable Integer limit) {
        return answer(() -> {
            if (type == null && key == null && caller == null && step == null) {
                return list(requireNonNullElse(cursor, ""), requireNonNullElse(limit, 100));
            }
            if (type == null || key == null) {
                throw new IllegalArgumentException("A lookup needs both type and key");
            }
            String whose = requireNonNullElse(caller, "");
            RecordView record = doubts.find(
                    step == null ? RecordId.ofKey(type, whose, key) : RecordId.ofStep(type, whose, key, step));
            if (record == null
                    && step == null
                    && key.matches(Pattern.quote(type) + ":[0-9a-fA-F]{32}")
                    && RecordId.TYPE.matcher(type).matches()) {
                record = doubts.find(RecordId.ofToken(key));
            }
            if (record == null) {
                return error(404, "There is no such record");
            }
            Map<String, Object> shown = show(record);
            if (record.state() == RecordState.DONE) {
                Instant expiry = Instant.ofEpochMilli(System.currentTimeMillis() + record.lifeLeft());
                shown.put("expiresAt", expiry.toString());
                retentions
                        .ofType(type)
                        .ifPresent(
                                kept -> shown.put("endedAt", expiry.minus(kept).toString()));
            }
            return new WebEndpointResponse<>(shown);
        });
    }

    /** A step that is settled as done takes its result as JSON text. Actuator passes nothing but text. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> resolve(
            @Selector String id,
            String resolution,
            @org.springframework.lang.Nullable @Nullable String result,
            SecurityContext security) {
        return answer(() -> {
            Matcher parts = ID.matcher(id);
            Assert.isTrue(parts.matches(), "id must be one that this endpoint listed");
            Assert.isTrue(resolution.equals("rerun") || resolution.equals("done"), "resolution must be rerun or done");
            UUID owner = UUID.fromString(parts.group(1));
            RecordId record = parts.group(2) != null ? new RecordId(parts.group(2)) : search(owner);
            Assert.isTrue(
                    result == null || (resolution.equals("done") && record != null && record.isStep()),
                    "result is only for a step that is settled as done");
            Answer done = result == null ? Answer.NONE : json.given(result);
            Principal operator = security.getPrincipal();
            String by = "An operator"
                    + (operator == null ? "" : " (" + operator.getName().replaceAll("\\p{Cc}", "?") + ")");
            return record != null && doubts.settle(record, owner, resolution.equals("rerun") ? null : done, by)
                    ? new WebEndpointResponse<>(Map.of("id", id, "resolution", resolution))
                    : error(409, "That run is still running, or its record has changed. List again.");
        });
    }

    private WebEndpointResponse<Map<String, Object>> list(String cursor, int limit) {
        Assert.isTrue(limit >= 1 && limit <= LARGEST_PAGE, "limit must be from 1 to " + LARGEST_PAGE);
        Assert.isTrue(cursor.matches("[\\w-]{0,1000}"), "cursor must be the next of an earlier page");
        RecordView.Page page = doubts.list(cursor, limit);
        Map<String, Object> body = new LinkedHashMap<>(Map.of(
                "inDoubt", page.records().stream().map(OperatorEndpoint::show).toList()));
        if (page.next() != null) {
            body.put("next", page.next());
        }
        if (page.partial() != null) {
            body.put("partial", page.partial());
        }
        return new WebEndpointResponse<>(body);
    }

    private @Nullable RecordId search(UUID owner) {
        for (String cursor = ""; cursor != null; ) {
            RecordView.Page page = doubts.list(cursor, LARGEST_PAGE);
            for (RecordView record : page.records()) {
                if (requireNonNull(record.run()).owner().equals(owner)) {
                    return record.id();
                }
            }
            cursor = page.next();
        }
        return null;
    }

    private static Map<String, Object> show(RecordView record) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("record", record.id().opaque());
        RecordView.Attempted run = record.run();
        if (run != null) {
            Submission submission = run.submission();
            shown.put(
                    "id",
                    run.owner() + (record.id().isToken() ? "" : record.id().name()));
            shown.put("type", submission.type());
            shown.put("key", submission.operationKey());
            String step = submission.stepName();
            if (step != null) {
                shown.put("step", step);
            }
            shown.put("caller", submission.caller());
            shown.put("startedAt", Instant.ofEpochMilli(run.startedAt()).toString());
            shown.put("attempt", run.number());
            if (!submission.request().equals(Digest.UNKNOWN)) {
                shown.put("derivedKey", submission.derivedKey());
            }
        }
        RecordState state = record.state();
        shown.put(
                "state",
                state == null
                        ? "unreadable"
                        : (state == RecordState.RUNNING && record.lapsed())
                                ? "lapsed"
                                : state.name().toLowerCase(Locale.ROOT));
        return shown;
    }

    private static WebEndpointResponse<Map<String, Object>> answer(
            Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        try {
            return operation.get();
        } catch (IllegalArgumentException e) {
            return error(400, String.valueOf(e.getMessage()));
        } catch (StoreException e) {
            return error(503, "The store is unavailable: " + e.getMessage());
        }
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
