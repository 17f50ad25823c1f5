package dev.onceguard.sweep;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Holds another caller's request. A server that reuses an ended request's objects gives them to this one. */
@RestController
class Bystanders {
    static final String SENDER = "bystander";

    volatile Gate gate;

    @PostMapping("/bystander")
    Mono<String> stand() {
        return gate.pass().thenReturn(SENDER);
    }
}
