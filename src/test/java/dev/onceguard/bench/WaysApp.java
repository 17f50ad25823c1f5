package dev.onceguard.bench;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.bench.BenchApp.NewOrder;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Each way in beside its twin without the guard. Each takes a list of orders, of any length, and answers with it. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
@Import(WaysApp.Service.class)
public class WaysApp {
    static final class Declined extends RuntimeException {}

    /** A listener is such a method too. */
    public static class Service {
        public List<NewOrder> plain(String id, List<NewOrder> orders) {
            return orders;
        }

        @Idempotent(value = "bean", key = "#id")
        public List<NewOrder> guarded(String id, List<NewOrder> orders) {
            return orders;
        }
    }

    private final LongAdder undone = new LongAdder();
    private final Service service;
    private final Steps steps;

    @PostMapping("/handler/plain")
    List<NewOrder> plain(@RequestBody List<NewOrder> orders) {
        return orders;
    }

    @Idempotent("handler")
    @PostMapping("/handler/guarded")
    List<NewOrder> guarded(@RequestBody List<NewOrder> orders) {
        return orders;
    }

    @PostMapping("/bean/plain")
    List<NewOrder> plainBean(@RequestHeader("Idempotency-Key") String id, @RequestBody List<NewOrder> orders) {
        return service.plain(id, orders);
    }

    @PostMapping("/bean/guarded")
    List<NewOrder> guardedBean(@RequestHeader("Idempotency-Key") String id, @RequestBody List<NewOrder> orders) {
        return service.guarded(id, orders);
    }

    @PostMapping("/undoing/plain")
    void declined(@RequestBody List<NewOrder> orders) {
        undone.add(2);
        throw new Declined();
    }

    @Idempotent(value = "undoing", undoFor = Declined.class)
    @PostMapping("/undoing/guarded")
    void undone(@RequestBody List<NewOrder> orders) {
        for (String name : List.of("reserve", "charge")) {
            steps.run(Step.of(name, String.class).withUndo((made, attempt) -> undone.increment()), attempt -> name);
        }
        throw new Declined();
    }

    /** It answers 200, since wrk counts any 4xx as an error. */
    @ExceptionHandler(Declined.class)
    long undoneSoFar() {
        return undone.sum();
    }
}
