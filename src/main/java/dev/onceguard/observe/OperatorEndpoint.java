package dev.onceguard.observe;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.engine.Engine;
import dev.onceguard.engine.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorPage.Visit;
import dev.onceguard.observe.Resolutions.GivenResponse;
import dev.onceguard.record.Found;
import dev.onceguard.store.Answer;
import dev.onceguard.store.StoreException;
import java.security.Principal;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.util.Assert;
import org.springframework.util.MimeTypeUtils;

/** Lists, finds and settles runs. It never shows an answer. A subclass for each web stack gives browsers the page. */
@WebEndpoint(id = OperatorEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own Nullable.
public abstract class OperatorEndpoint {
    public static final String ID = "onceguard";

    /** Gives a response its stored form. */
    public interface ResponseFormat {
        Answer of(int status, List<Map.Entry<String, String>> headers, byte[] body);
    }

    private final Settlements settlements;
    private final Listings listings;
    private final Resolutions resolutions;
    private final OperatorPage page;

    OperatorEndpoint(Engine engine, JsonValues json, ResponseFormat responses, boolean writable) {
        settlements = engine.settlements;
        listings = new Listings(settlements, engine.known);
        resolutions = new Resolutions(settlements, listings, json, responses);
        page = new OperatorPage(writable);
    }

    /** With a type and a key it finds that record, or that step of it. With no key it lists a page of those that are not settled. */
    @ReadOperation
    public WebEndpointResponse<Object> read(
            @org.springframework.lang.Nullable @Nullable String type,
            @org.springframework.lang.Nullable @Nullable String key,
            @org.springframework.lang.Nullable @Nullable String caller,
            @org.springframework.lang.Nullable @Nullable String step,
            @org.springframework.lang.Nullable @Nullable String state,
            @org.springframework.lang.Nullable @Nullable String from,
            @org.springframework.lang.Nullable @Nullable String to,
            @org.springframework.lang.Nullable @Nullable String cursor,
            @org.springframework.lang.Nullable @Nullable String limit,
            @org.springframework.lang.Nullable @Nullable String millis) {
        Map<String, @Nullable String> query = new HashMap<>();
        query.put("type", type);
        query.put("key", key);
        query.put("caller", caller);
        query.put("step", step);
        query.put("state", state);
        query.put("from", from);
        query.put("to", to);
        query.put("cursor", cursor);
        query.put("limit", limit);
        query.put("millis", millis);
        return read(query::get);
    }

    private WebEndpointResponse<Object> read(Function<String, @Nullable String> query) {
        return answer(() -> {
            String type = query.apply("type");
            String key = query.apply("key");
            if (key == null && query.apply("step") == null) {
                return list(query);
            }
            if (type == null || key == null) {
                throw new IllegalArgumentException("A lookup needs both type and key");
            }
            Map<String, Object> shown =
                    listings.find(type, requireNonNullElse(query.apply("caller"), ""), key, query.apply("step"));
            return shown == null ? noRecord() : new WebEndpointResponse<>(shown);
        });
    }

    private WebEndpointResponse<Object> list(Function<String, @Nullable String> query) {
        Listings.Page found = listings.page(
                requireNonNullElse(query.apply("cursor"), ""),
                number(query, "limit", 100),
                Duration.ofMillis(number(query, "millis", Integer.MAX_VALUE)),
                Criteria.of(query)::test);
        Map<String, @Nullable Object> body = new LinkedHashMap<>();
        body.put("inDoubt", found.inDoubt());
        body.put("unfinished", found.unfinished().isEmpty() ? null : found.unfinished());
        body.put("next", found.next());
        body.put("scanned", found.next() == null ? null : found.scanned());
        body.put("partial", found.partial());
        body.values().removeIf(Objects::isNull);
        return new WebEndpointResponse<>(body);
    }

    private static int number(Function<String, @Nullable String> query, String name, int usual) {
        String text = requireNonNullElse(query.apply(name), "").strip();
        Assert.isTrue(text.matches("\\d{0,9}"), () -> name + " must be a whole number");
        return text.isEmpty() ? usual : Integer.parseInt(text);
    }

    /** For a request that accepts HTML. {@code HttpURLConnection} says that it does, and wants the JSON. */
    WebEndpointResponse<Object> read(Visit visit) {
        if (!visit.accept().startsWith("text/html, image/gif")) {
            return page.html(visit);
        }
        WebEndpointResponse<Object> json = read(visit.query());
        return new WebEndpointResponse<>(json.getBody(), json.getStatus(), MimeTypeUtils.APPLICATION_JSON);
    }

    @ReadOperation(produces = {"text/javascript", "text/css"})
    public WebEndpointResponse<Object> asset(@Selector String id) {
        return page.asset(id);
    }

    /** A step that is settled as done takes its result as JSON text, and a gateway's run a response. Actuator passes nothing but text. */
    @WriteOperation
    public WebEndpointResponse<Object> resolve(
            @Selector String id,
            String resolution,
            @org.springframework.lang.Nullable @Nullable String result,
            @org.springframework.lang.Nullable @Nullable String status,
            @org.springframework.lang.Nullable @Nullable String contentType,
            @org.springframework.lang.Nullable @Nullable String location,
            SecurityContext security) {
        return answer(() -> {
            Assert.isTrue(
                    status != null || (contentType == null && location == null),
                    "contentType and location need a status");
            EntryId entry = EntryId.parse(id);
            Resolution chosen = Resolution.parse(resolution);
            boolean settled = status == null
                    ? resolutions.apply(entry, chosen, result, name(security))
                    : resolutions.answer(
                            entry, chosen, new GivenResponse(status, contentType, location, result), name(security));
            return settled ? new WebEndpointResponse<>(Map.of("id", id, "resolution", resolution)) : changed();
        });
    }

    /** A record that has ended has no id, so it is named as in a lookup. */
    @WriteOperation
    public WebEndpointResponse<Object> erase(
            String resolution,
            String type,
            String key,
            @org.springframework.lang.Nullable @Nullable String caller,
            SecurityContext security) {
        return answer(() -> {
            Assert.isTrue(
                    Criteria.word(resolution).equals("erase"),
                    "With a type and a key, resolution must be erase. Post any other to an entry's id");
            Found record = listings.record(type, requireNonNullElse(caller, ""), key);
            return record == null
                    ? noRecord()
                    : settlements.erase(record.id(), name(security))
                            ? new WebEndpointResponse<>(
                                    Map.of("record", record.id().opaque(), "resolution", "erase"))
                            : changed();
        });
    }

    private static String name(SecurityContext security) {
        Principal operator = security.getPrincipal();
        return "An operator"
                + (operator == null ? "" : " (" + operator.getName().replaceAll("\\p{Cc}", "?") + ")");
    }

    private static WebEndpointResponse<Object> answer(Supplier<WebEndpointResponse<Object>> operation) {
        try {
            return operation.get();
        } catch (IllegalArgumentException e) {
            return error(400, String.valueOf(e.getMessage()));
        } catch (StoreException e) {
            return error(503, "The store is unavailable: " + e.getMessage());
        }
    }

    private static WebEndpointResponse<Object> noRecord() {
        return error(404, "There is no such record");
    }

    private static WebEndpointResponse<Object> changed() {
        return error(409, "That run is still running, or its record has changed. List again.");
    }

    private static WebEndpointResponse<Object> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
