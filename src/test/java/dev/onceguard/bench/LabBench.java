package dev.onceguard.bench;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The race lab's strategies, on the service with a local Redis and PostgreSQL. */
final class LabBench {
    private static final List<String> STRATEGIES = List.of(
            "unguarded",
            "synchronized",
            "token-lock",
            "business-lock",
            "lua",
            "unique-index",
            "row-lock",
            "check-then-insert");
    private static final int WARM_ROUNDS = 6;
    private static final int ROUNDS = 7;

    private LabBench() {}

    static void run() {
        try (RedisProcess redis = new RedisProcess();
                Database database = new Database("postgresql");
                AppProcess service = Benchmark.start(
                        OnceguardApplication.class, redis.property(), "spring.datasource.url=" + database.url())) {
            Map<String, List<JsonNode>> reports = new LinkedHashMap<>();
            for (int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
                for (String strategy : STRATEGIES) {
                    reports.computeIfAbsent(strategy, name -> new ArrayList<>())
                            .add(service.get(
                                            "/idempotent/testInterface2?tokens=100&requests=800&threads=32&workMillis=1&strategy="
                                                    + strategy)
                                    .send()
                                    .json());
                }
            }
            reports.forEach((strategy, all) -> System.out.printf(
                    Locale.ROOT,
                    "  %-18s %4.0f second runs %7.0f/s  p50 %6.1f ms  p99 %6.1f ms%n",
                    strategy,
                    median(all, "duplicateExecutions"),
                    median(all, "throughput"),
                    median(all, "p50Millis"),
                    median(all, "p99Millis")));
        }
    }

    private static double median(List<JsonNode> reports, String member) {
        return Comparison.median(
                Comparison.sorted(reports.subList(WARM_ROUNDS, reports.size()), report -> report.get(member)
                        .asDouble()));
    }
}
