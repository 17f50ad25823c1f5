package dev.onceguard.http;

import dev.onceguard.run.Outcome;
import dev.onceguard.run.Run;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Marks a response as the operation's own, which a client cannot otherwise tell from that of a filter or a proxy. The three
 * functions reach the headers of the response.
 */
public record OutcomeHeaders(
        Function<String, @Nullable String> get, BiConsumer<String, String> set, BiConsumer<String, String> add) {
    public static final String OUTCOME = "Idempotent-Outcome";
    public static final String PENDING = "Idempotent-Pending";
    public static final String REPLAYED = "Idempotent-Replayed";

    public static OutcomeHeaders of(HttpHeaders headers) {
        return new OutcomeHeaders(headers::getFirst, headers::set, headers::add);
    }

    /** A backend that is guarded too may have said that it does not know, which no gateway knows better. */
    public void markAsAnswerOf(Run run) {
        Outcome outcome = run.outcome();
        if (outcome == Outcome.PENDING) {
            markAsPending();
        } else if (outcome != null && !"unknown".equals(get.apply(OUTCOME))) {
            mark(OUTCOME, outcome.name().toLowerCase(Locale.ROOT));
        }
    }

    public void markAsPending() {
        mark(PENDING, "true");
        // For a client that does not know that header.
        mark(OUTCOME, "unknown");
    }

    public void markAsReplay() {
        mark(REPLAYED, "true");
    }

    /** A page of another origin that may read the response may read its mark. */
    private void mark(String name, String value) {
        set.accept(name, value);
        if (get.apply(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN) != null) {
            add.accept(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, name);
        }
    }
}
