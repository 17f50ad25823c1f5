package dev.onceguard.bench;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.Job;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Three steps that do nothing, with finishWithin and without. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
public class FinishingApp {
    private final LongAdder finished = new LongAdder();
    private final Queue<Long> delays = new ConcurrentLinkedQueue<>();
    private final Steps steps;
    private final IdempotencyGuard guard;

    @Idempotent(value = "plain", onCrash = OnCrash.RERUN)
    @PostMapping("/plain")
    String plain(@RequestBody StepsApp.Cart cart) {
        return step("reserve") + step("charge") + step("save");
    }

    @Idempotent(value = "finishing", finishWithin = "1h")
    @PostMapping("/finishing")
    String finishing(@RequestBody StepsApp.Cart cart) {
        return step("reserve") + step("charge") + step("save");
    }

    /** Its first try fails halfway. */
    @Idempotent(value = "abandoned", finishWithin = "1h")
    @PostMapping("/abandoned")
    void abandoned() {
        step("reserve");
        step("charge");
        Assert.state(guard.currentAttempt().number() > 1, "abandoned");
        steps.runWithoutResult(Step.of("save"), attempt -> finished.increment());
    }

    /** Its first try never ends, and the next notes how long after the lease's end it has come. */
    @Idempotent(value = "hanging", finishWithin = "1h")
    @PostMapping("/hanging")
    void hanging(@RequestParam long leaseEnd) {
        if (guard.currentAttempt().number() == 1) {
            Job.create().run("wait");
        }
        delays.add(System.currentTimeMillis() - leaseEnd);
    }

    private String step(String name) {
        return steps.run(Step.of(name, String.class), attempt -> name);
    }

    @GetMapping("/finished")
    long finished() {
        return finished.sum();
    }

    @GetMapping("/delays")
    List<Long> delays() {
        return delays.stream().sorted().toList();
    }

    @GetMapping("/heap")
    long heapMegabytes() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20;
    }
}
