package dev.onceguard.bench;

import dev.onceguard.Idempotent;
import dev.onceguard.bench.BenchApp.NewOrder;
import dev.onceguard.testing.ReactiveServer;
import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The handlers of {@link WaysApp} on WebFlux. */
@EnableAutoConfiguration
@RestController
@Import(ReactiveServer.class)
@RequestMapping("/handler")
public class ReactiveWayApp {
    @PostMapping("/plain")
    Mono<List<NewOrder>> plain(@RequestBody List<NewOrder> orders) {
        return Mono.just(orders);
    }

    @Idempotent("handler")
    @PostMapping("/guarded")
    Mono<List<NewOrder>> guarded(@RequestBody List<NewOrder> orders) {
        return Mono.just(orders);
    }
}
