package dev.onceguard.bench;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Steps that do nothing. It also runs on the last release. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
public class StepsApp {
    record Cart(String customer, String item, int quantity, long amount) {}

    private final Steps steps;

    @Idempotent(value = "checkout", onCrash = OnCrash.RERUN)
    @PostMapping("/checkout")
    String checkout(@RequestBody Cart cart) {
        return step("reserve") + step("charge") + step("save");
    }

    @Idempotent("many")
    @PostMapping("/many")
    void many(@RequestParam int count) {
        IntStream.range(0, count).forEach(i -> step("line:" + i));
    }

    private String step(String name) {
        return steps.run(Step.of(name, String.class), attempt -> name);
    }
}
