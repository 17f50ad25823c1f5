package dev.onceguard.webflux.gateway;

import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Run;
import dev.onceguard.run.Verdict;
import dev.onceguard.webflux.RefusalWriter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;

/** What the guard has made of one request, for an access log. */
public final class Passage {
    private static final String ATTRIBUTE = Passage.class.getName();

    private volatile String record = "-";
    private volatile @Nullable Run run;

    private Passage() {}

    static Passage begin(ServerWebExchange exchange) {
        Passage passage = new Passage();
        exchange.getAttributes().put(ATTRIBUTE, passage);
        return passage;
    }

    void submitted(@Nullable Submission submission) {
        record = submission == null ? "-" : submission.id().opaque();
    }

    void started(Run started) {
        run = started;
    }

    /** Its outcome and the name of its record, and never its key. */
    public static String describe(ServerWebExchange exchange) {
        Passage passage = exchange.getAttributeOrDefault(ATTRIBUTE, new Passage());
        return "outcome=" + passage.outcome(exchange) + " record=" + passage.record;
    }

    private String outcome(ServerWebExchange exchange) {
        Run ran = run;
        if (ran != null) {
            Verdict verdict = ran.verdict();
            return verdict == null ? "running" : verdict.name().toLowerCase(Locale.ROOT);
        }
        String refusal = RefusalWriter.codeOf(exchange);
        if (refusal != null) {
            return refusal;
        }
        if (record.equals("-")) {
            return "unguarded";
        }
        return exchange.getResponse().getHeaders().getFirst(OutcomeHeaders.REPLAYED) == null ? "left" : "replayed";
    }
}
