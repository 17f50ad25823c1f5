package dev.onceguard.service.lab;

import dev.onceguard.service.Parameters;
import java.time.Duration;

/** The size of one race. */
public record RacePlan(String strategy, int tokens, int requests, int threads, int workMillis) {
    /** The most work that a plan may ask of one thread. */
    static final Duration MOST_WORK = Duration.ofSeconds(30);

    static final Duration TIME_LIMIT = MOST_WORK.multipliedBy(2);

    public static RacePlan from(String strategy, Parameters parameters) {
        int tokens = parameters.number("tokens", 4, 1, 1000);
        int requests = parameters.number("requests", 10, 1, 10_000);
        int threads = parameters.number("threads", 8, 1, 128);
        int workMillis = parameters.workMillis();
        if (requests < tokens) {
            throw Parameters.invalid("requests", "must be at least tokens, so that every token is used");
        }
        int abreast = strategy.equals("business-lock") ? 1 : threads;
        if ((long) tokens * workMillis > MOST_WORK.toMillis() * abreast) {
            throw Parameters.invalid(
                    "workMillis", "times tokens must be at most " + MOST_WORK.toMillis() * abreast + " for this race");
        }
        return new RacePlan(strategy, tokens, requests, threads, workMillis);
    }

    /** Neighbouring requests share a token, so that they really race. */
    int tokenOf(int request) {
        return request * tokens / requests;
    }
}
