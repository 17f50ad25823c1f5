package dev.onceguard.observe;

import dev.onceguard.store.StoreException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** A no of the endpoint's. Its code lets the page word it in its reader's language. */
final class Refusal extends RuntimeException {
    private final int status;
    private final String code;
    private final transient Map<String, Object> more;

    private Refusal(int status, String code, String message, Map<String, Object> more) {
        super(message, null, false, false);
        this.status = status;
        this.code = code;
        this.more = more;
    }

    static Refusal noRecord() {
        return new Refusal(404, "no_record", "There is no such record", Map.of());
    }

    static Refusal running() {
        return new Refusal(409, "running", "A try of it is running. Look again when that has ended", Map.of());
    }

    /** With what people have done to it, oldest first. */
    static Refusal changed(String state, List<Map<String, Object>> acts) {
        return new Refusal(
                409,
                "changed",
                "It has changed since it was listed, or someone has acted on it. List again",
                Map.of("state", state, "history", acts));
    }

    static Refusal ofResult(IllegalArgumentException slip) {
        return new Refusal(400, "result", String.valueOf(slip.getMessage()), Map.of());
    }

    /** For a write, which may have landed though the store has not said so. */
    static <T> T ifUnconfirmed(Supplier<T> write) {
        try {
            return write.get();
        } catch (StoreException e) {
            throw e.sent()
                    ? new Refusal(
                            503,
                            "outcome_unknown",
                            "The store did not answer, so this may have been carried out. Look again before you repeat it",
                            Map.of())
                    : e;
        }
    }

    /** Gives the body with 200, or whatever was refused. */
    static WebEndpointResponse<Map<String, Object>> answer(Supplier<Map<String, Object>> body) {
        try {
            return new WebEndpointResponse<>(body.get());
        } catch (IllegalArgumentException e) {
            return new Refusal(400, "refused", String.valueOf(e.getMessage()), Map.of()).response();
        } catch (StoreException e) {
            return new Refusal(503, "store_unavailable", "The store is unavailable: " + e.getMessage(), Map.of())
                    .response();
        } catch (Refusal e) {
            return e.response();
        }
    }

    private WebEndpointResponse<Map<String, Object>> response() {
        Map<String, Object> body = new LinkedHashMap<>(Map.of("error", String.valueOf(getMessage())));
        body.put("code", code);
        body.putAll(more);
        return new WebEndpointResponse<>(body, status);
    }
}
