package dev.onceguard.formats;

import dev.onceguard.Idempotent;
import dev.onceguard.formats.Work.Blocked;
import dev.onceguard.formats.Work.Cart;
import dev.onceguard.formats.Work.Declined;
import java.net.SocketTimeoutException;
import java.security.Principal;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** The application that writes the samples, and that opens them. Frozen plans hold the names of its methods' parameters. */
@RestController
@Import({OrderApp.class, SampleApp.Desk.class, TableRows.class})
@RequiredArgsConstructor
class SampleApp {
    private final Work work;
    private final Desk desk;

    /** What every instance has, and then these. A record remembers the application's name. */
    static String[] properties(Stream<String> more) {
        return Stream.concat(
                        Stream.of(
                                "spring.application.name=samples",
                                "onceguard.status-path=/status",
                                "onceguard.store-timeout=20s",
                                "onceguard.token-ttl=1h",
                                "onceguard.limits.response-size=4KB",
                                "spring.web.error.include-message=always",
                                "logging.level.org.apache.catalina=OFF",
                                "management.endpoints.web.exposure.include=onceguard",
                                "management.endpoint.onceguard.access=unrestricted"),
                        more)
                .toArray(String[]::new);
    }

    private static String undoably(Work work, String sample, String script, Cart cart) {
        return work.checkout(
                sample,
                script,
                cart,
                step -> step.withUndo((made, attempt) -> work.effect(
                        sample, script, "undo " + step.name(), attempt.derivedKey() + " of " + made.strip())));
    }

    @Idempotent(value = "doubting", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/doubting")
    public String doubting(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @Idempotent(
            value = "checkout",
            undoFor = Declined.class,
            replayFor = {"403", "502"})
    @PostMapping("/checkout")
    public String checkout(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @Idempotent(value = "finish", finishWithin = "1h")
    @PostMapping("/finish")
    public String finish(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @Idempotent(value = "token-finish", token = true, finishWithin = "1h", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/token-finish")
    public String tokenFinish(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @Idempotent(value = "token-checkout", token = true)
    @PostMapping("/token-checkout")
    public String tokenCheckout(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @Idempotent(value = "hurry", finishWithin = "3s")
    @PostMapping("/hurry")
    public String hurry(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return undoably(work, sample, script, cart);
    }

    @PostMapping("/desk")
    public String desk(@RequestHeader String sample, @RequestHeader String script, @RequestBody Cart cart) {
        return desk.checkout(sample, script, cart, () -> "ann");
    }

    @ExceptionHandler
    ResponseEntity<String> declined(Declined decline) {
        return ResponseEntity.status(decline instanceof Blocked ? 403 : 402).body("declined");
    }

    @RequiredArgsConstructor
    static class Desk {
        private final Work work;

        @Idempotent(value = "desk", key = "#sample", fingerprint = "#cart", finishWithin = "1h")
        public String checkout(String sample, String script, Cart cart, Principal buyer) {
            return undoably(work, sample, script, cart) + " for " + buyer.getName();
        }
    }
}
