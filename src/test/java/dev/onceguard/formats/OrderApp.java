package dev.onceguard.formats;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import dev.onceguard.Operation;
import dev.onceguard.TokenGenerator;
import dev.onceguard.formats.Work.Cart;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The part of {@link SampleApp} that runs on 0.2.0 too. */
@EnableAutoConfiguration
@RestController
@Import(Work.class)
@RequiredArgsConstructor
class OrderApp {
    /** Neither a text column nor UTF-8 can hold it. */
    static final String ODD = "nul\0 half\ud800";

    record Quote(String result, BigDecimal price, Map<String, Object> rates) {}

    private final IdempotencyGuard guard;
    private final TokenGenerator tokens;
    private final Work work;

    @Bean
    static CallerResolver callers() {
        return () -> request().getHeader("User");
    }

    private static HttpServletRequest request() {
        return ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getRequest();
    }

    private String place() {
        return work.effect(
                request().getHeader("Sample"),
                request().getHeader("Script"),
                "order",
                guard.currentAttempt().derivedKey());
    }

    @Idempotent(value = "order", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/order")
    public ResponseEntity<String> order() {
        return ResponseEntity.created(URI.create("/orders/1"))
                .header("Link", "<a>", "<b>")
                .body(place());
    }

    @Idempotent(value = "token", token = true, noRetryFor = SocketTimeoutException.class)
    @PostMapping("/token")
    public String token() {
        return place();
    }

    @Idempotent(value = "rerun", onCrash = OnCrash.RERUN)
    @PostMapping("/rerun")
    public String rerun() {
        return place() + " at attempt " + guard.currentAttempt().number();
    }

    @Idempotent(value = "reject", onDuplicate = OnDuplicate.REJECT)
    @PostMapping("/reject")
    public String reject() {
        return place();
    }

    @Idempotent("redirect")
    @PostMapping("/redirect")
    public void redirect(HttpServletResponse response) throws IOException {
        response.sendRedirect("/orders/" + place().replace(' ', '-'));
    }

    @Idempotent(value = "refuse", replayFor = "402")
    @PostMapping("/refuse")
    public void refuse(HttpServletResponse response) throws IOException {
        response.sendError(402, place());
    }

    /** A cart with lines has a fraction of no declared type in its quote. */
    @PostMapping("/quote")
    public String quote(@RequestHeader("Idempotency-Key") String key, @RequestBody Cart cart) {
        Operation operation = Operation.of("quote", key.replace("odd", ODD))
                .withFingerprint(cart)
                .withNoRetryFor(List.of(SocketTimeoutException.class));
        Quote quote = guard.run(
                        operation,
                        Quote.class,
                        attempt -> new Quote(
                                place(), new BigDecimal("1.50"), cart.lines() > 0 ? Map.of("rate", 1.5) : Map.of()))
                .value();
        return quote.result() + " " + quote.price() + " "
                + quote.rates().values().stream()
                        .map(rate -> rate.getClass().getSimpleName())
                        .toList();
    }

    @Idempotent(value = "pay", onCrash = OnCrash.RERUN)
    @PostMapping("/pay")
    public String pay(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return work.checkout(sample, script, cart, step -> step);
    }

    @PostMapping("/issue")
    public String issue(@RequestHeader String type) {
        return tokens.generatorToken(type).token();
    }

    @PostMapping("/spend")
    public void spend(@RequestHeader("Idempotency-Key") String token) {
        tokens.checkAndDeleteToken(token);
    }
}
