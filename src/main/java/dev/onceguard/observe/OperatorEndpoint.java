package dev.onceguard.observe;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.engine.Engine;
import dev.onceguard.engine.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorPage.Visit;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import java.security.Principal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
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
import org.springframework.util.StringUtils;

/** Lists, finds and settles runs. It never shows an answer. A subclass for each web stack gives browsers the page. */
@WebEndpoint(id = OperatorEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own Nullable.
public abstract class OperatorEndpoint {
    public static final String ID = "onceguard";

    /** Gives a response its stored form. */
    public interface ResponseFormat {
        Answer of(int status, List<Map.Entry<String, String>> headers, byte[] body);
    }

    private final Listings listings;
    private final Resolutions resolutions;
    private final OperatorPage page;

    OperatorEndpoint(Engine engine, JsonValues json, ResponseFormat responses, boolean writable) {
        listings = new Listings(engine.settlements, engine.stories, engine.known);
        resolutions = new Resolutions(engine.settlements, listings, json, responses);
        page = new OperatorPage(writable);
    }

    /** With a type and a key it finds that record, or that step of it. With no key it lists a page of those that are not settled, or of stories. */
    @ReadOperation
    public WebEndpointResponse<Object> read(
            @org.springframework.lang.Nullable @Nullable String type,
            @org.springframework.lang.Nullable @Nullable String key,
            @org.springframework.lang.Nullable @Nullable String caller,
            @org.springframework.lang.Nullable @Nullable String step,
            @org.springframework.lang.Nullable @Nullable String record,
            @org.springframework.lang.Nullable @Nullable String ended,
            @org.springframework.lang.Nullable @Nullable String callerPart,
            @org.springframework.lang.Nullable @Nullable String failedStep,
            @org.springframework.lang.Nullable @Nullable String rootCause,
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
        query.put("record", record);
        query.put("ended", ended);
        query.put("callerPart", callerPart);
        query.put("failedStep", failedStep);
        query.put("rootCause", rootCause);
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
            String ended = Criteria.word(requireNonNullElse(query.apply("ended"), "false"));
            Assert.isTrue(ended.matches("true|false"), "ended must be true or false");
            return Stream.of("key", "step", "record").map(query).allMatch(Objects::isNull)
                    ? list(query, ended.equals("true"))
                    : lookUp(query, ended.equals("true"));
        });
    }

    private Map<String, Object> list(Function<String, @Nullable String> query, boolean ended) {
        Listings.Window window = new Listings.Window(
                requireNonNullElse(query.apply("cursor"), ""),
                number(query, "limit", 100),
                Duration.ofMillis(number(query, "millis", Integer.MAX_VALUE)));
        return ended ? listings.ended(window, Criteria.of(query)) : listings.unsettled(window, Criteria.of(query));
    }

    private Map<String, Object> lookUp(Function<String, @Nullable String> query, boolean ended) {
        String record = query.apply("record");
        if (record != null) {
            return ended ? listings.storiesOf(new RecordId(record.strip())) : listings.find(record.strip());
        }
        String type = query.apply("type");
        String key = query.apply("key");
        if (type == null || key == null) {
            throw new IllegalArgumentException("A lookup needs both type and key");
        }
        String caller = requireNonNullElse(query.apply("caller"), "");
        return ended
                ? listings.storiesOf(listings.name(type, caller, key))
                : listings.find(type, caller, key, query.apply("step"));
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
            if (status == null) {
                resolutions.apply(entry, chosen, result, actor(security));
            } else {
                resolutions.answer(
                        entry, chosen, new GivenResponse(status, contentType, location, result), actor(security));
            }
            return Map.of("id", id, "resolution", resolution);
        });
    }

    /** Acts on many entries, or erases. A record that has ended has no id, so that is named as in a lookup. */
    @WriteOperation
    public WebEndpointResponse<Object> change(
            String resolution,
            @org.springframework.lang.Nullable @Nullable String ids,
            @org.springframework.lang.Nullable @Nullable String type,
            @org.springframework.lang.Nullable @Nullable String key,
            @org.springframework.lang.Nullable @Nullable String caller,
            @org.springframework.lang.Nullable @Nullable String state,
            SecurityContext security) {
        return answer(() -> {
            if (ids != null) {
                List<EntryId> all = Stream.of(StringUtils.tokenizeToStringArray(ids, ", \t\r\n"))
                        .map(EntryId::parse)
                        .toList();
                return Map.of("outcomes", resolutions.applyToAll(all, Resolution.parse(resolution), actor(security)));
            }
            if (type == null || key == null || !Criteria.word(resolution).equals("erase")) {
                throw new IllegalArgumentException(
                        "Post erase with a type and a key. Post any other resolution with ids, or to an entry's id");
            }
            return Map.of(
                    "record",
                    resolutions.erase(type, requireNonNullElse(caller, ""), key, state, actor(security)),
                    "resolution",
                    "erase");
        });
    }

    private static Settlements.Actor actor(SecurityContext security) {
        Principal operator = security.getPrincipal();
        String name = operator == null ? "" : operator.getName().replaceAll("\\p{Cc}", "?");
        return new Settlements.Actor(name.isEmpty() ? "An operator" : "An operator (" + name + ")", name);
    }

    private static WebEndpointResponse<Object> answer(Supplier<Map<String, Object>> body) {
        WebEndpointResponse<Map<String, Object>> answer = Refusal.answer(body);
        return new WebEndpointResponse<>(answer.getBody(), answer.getStatus());
    }
}
