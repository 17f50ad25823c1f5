package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Reply;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The CPU time of a retry that replays many steps and undoes them, today and on the last release. */
final class UndoingBench {
    /** Its first try fails after its steps, and its second is declined. It also runs on the last release. */
    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    public static class Lines {
        static final class Declined extends RuntimeException {}

        private final Steps steps;
        private int undone;

        @Idempotent(value = "lines", undoFor = Declined.class)
        @PostMapping("/lines")
        ResponseEntity<Void> lines(@RequestParam int count, @RequestHeader(defaultValue = "false") boolean decline) {
            undone = 0;
            for (int line = 0; line < count; line++) {
                steps.run(Step.of("line:" + line, String.class).withUndo((made, attempt) -> undone++), attempt -> "ok");
            }
            if (decline) {
                throw new Declined();
            }
            return ResponseEntity.internalServerError().build();
        }

        @ExceptionHandler
        ResponseEntity<String> declined(Declined declined) {
            return ResponseEntity.status(402).body(String.valueOf(undone));
        }

        /** Of the threads that are alive, which leaves out the compiler's and the collector's. */
        @PostMapping("/cpu")
        long cpuNanos() {
            var threads = ManagementFactory.getThreadMXBean();
            return LongStream.of(threads.getAllThreadIds())
                    .map(id -> Math.max(0, threads.getThreadCpuTime(id)))
                    .sum();
        }
    }

    private UndoingBench() {}

    static void run() {
        measure("released", Release.last().classPath());
        measure("today", System.getProperty("java.class.path"));
    }

    /** In memory, so that all the time is the guard's own. */
    private static void measure(String name, String classPath) {
        try (AppProcess app = Benchmark.start(classPath, Lines.class, "onceguard.store=memory")) {
            IntStream.range(0, 20).forEach(warm -> cpuMillis(app, 1000));
            double few = median(app, 1000, 9);
            double many = median(app, 10_000, 3);
            System.out.printf(
                    Locale.ROOT,
                    "  %-8s 1,000 steps %6.0f ms of CPU, 10,000 steps %6.0f ms: %.1f times%n",
                    name,
                    few,
                    many,
                    many / few);
        }
    }

    private static double median(AppProcess app, int count, int rounds) {
        return Comparison.median(IntStream.range(0, rounds)
                .mapToDouble(round -> cpuMillis(app, count))
                .sorted()
                .toArray());
    }

    private static double cpuMillis(AppProcess app, int count) {
        Call call = app.post("/lines?count=" + count).newKey().timeout(Duration.ofMinutes(5));
        assertThat(call.outcome()).isEqualTo("500");
        long before = cpuNanos(app);
        Reply undone = call.header("decline", "true").send();
        long after = cpuNanos(app);
        assertThat(undone.status() + " " + undone.text()).isEqualTo("402 " + count);
        return (after - before) / 1e6;
    }

    private static long cpuNanos(AppProcess app) {
        return Long.parseLong(app.post("/cpu").send().text());
    }
}
