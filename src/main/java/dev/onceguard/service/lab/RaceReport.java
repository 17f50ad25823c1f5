package dev.onceguard.service.lab;

import java.util.Collections;
import java.util.List;

/**
 * What a race did.
 *
 * @param throughput requests per second
 * @param attempts the first thousand, with times from the race's start
 */
public record RaceReport(
        String strategy,
        int tokens,
        int requests,
        int executed,
        int rejected,
        int duplicateExecutions,
        long elapsedMillis,
        long throughput,
        double p50Millis,
        double p99Millis,
        List<Try> attempts) {
    static final String EXECUTED = "executed";
    static final String SECOND_RUN = "duplicate_execution";
    static final String REJECTED = "rejected";

    public record Try(String token, double startMillis, double endMillis, String outcome) {}

    static RaceReport of(RacePlan plan, List<Try> tries) {
        List<String> outcomes = tries.stream().map(Try::outcome).toList();
        int rejected = Collections.frequency(outcomes, REJECTED);
        double elapsed =
                Math.max(0.001, tries.stream().mapToDouble(Try::endMillis).max().orElseThrow());
        double[] latencies = tries.stream()
                .mapToDouble(each -> Math.round((each.endMillis() - each.startMillis()) * 1000) / 1000.0)
                .sorted()
                .toArray();
        return new RaceReport(
                plan.strategy(),
                plan.tokens(),
                tries.size(),
                tries.size() - rejected,
                rejected,
                Collections.frequency(outcomes, SECOND_RUN),
                Math.round(elapsed),
                Math.round(tries.size() * 1000 / elapsed),
                percentile(latencies, 50),
                percentile(latencies, 99),
                tries.subList(0, Math.min(1000, tries.size())));
    }

    private static double percentile(double[] sorted, int percent) {
        return sorted[(sorted.length * percent + 99) / 100 - 1];
    }
}
