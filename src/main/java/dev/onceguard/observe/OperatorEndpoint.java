package dev.onceguard.observe;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.store.StoreException;
import java.security.Principal;
import java.util.Map;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** Lists, finds and settles runs. It never shows an answer. */
@WebEndpoint(id = "onceguard", defaultAccess = Access.READ_ONLY)
@RequiredArgsConstructor
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own Nullable.
public class OperatorEndpoint {
    private final Listings listings;
    private final Resolutions resolutions;

    /** With a type and a key it finds that record, or that step of it. With neither it lists a page of those that are not settled. */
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
                return new WebEndpointResponse<>(
                        listings.page(requireNonNullElse(cursor, ""), requireNonNullElse(limit, 100)));
            }
            if (type == null || key == null) {
                throw new IllegalArgumentException("A lookup needs both type and key");
            }
            Map<String, Object> shown = listings.find(type, requireNonNullElse(caller, ""), key, step);
            return shown == null ? error(404, "There is no such record") : new WebEndpointResponse<>(shown);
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
            Principal operator = security.getPrincipal();
            String by = "An operator"
                    + (operator == null ? "" : " (" + operator.getName().replaceAll("\\p{Cc}", "?") + ")");
            return resolutions.apply(EntryId.parse(id), resolution, result, by)
                    ? new WebEndpointResponse<>(Map.of("id", id, "resolution", resolution))
                    : error(409, "That run is still running, or its record has changed. List again.");
        });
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
