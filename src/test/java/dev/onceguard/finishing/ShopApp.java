package dev.onceguard.finishing;

import dev.onceguard.DoubtResolver;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.net.URI;
import java.security.Principal;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** A checkout that reserves, charges, saves and ships, behind each way into undoing and finishing. */
@EnableAutoConfiguration
@RestController
@Import({ShopApp.Till.class, ShopApp.Desk.class})
@RequiredArgsConstructor
public class ShopApp {
    public record Cart(String shop, String card) {}

    private static final ThreadLocal<Boolean> ADVISED = ThreadLocal.withInitial(() -> false);

    private final Till till;
    private final Desk desk;

    @Bean
    static DoubtResolver sawTheCharge() {
        return doubt -> DoubtResolver.Resolution.DONE;
    }

    static App start(String[] store, String... more) {
        return App.start(
                ShopApp.class,
                Stream.of(
                                Stream.of("onceguard.store-timeout=20s"),
                                Stream.of(store),
                                Stream.of(
                                        "onceguard.key-prefix=" + UUID.randomUUID() + ":",
                                        "onceguard.status-path=/status",
                                        "onceguard.business-types=plain,outer",
                                        "onceguard.limits.response-size=8KB",
                                        "logging.level.org.apache.catalina=OFF",
                                        "logging.level.dev.onceguard.engine=INFO",
                                        "management.endpoints.web.exposure.include=onceguard",
                                        "management.endpoint.onceguard.access=unrestricted"),
                                Stream.of(more))
                        .flatMap(part -> part)
                        .toArray(String[]::new));
    }

    @Bean
    static Filter logins() {
        return (request, response, chain) -> chain.doFilter(
                new HttpServletRequestWrapper((HttpServletRequest) request) {
                    @Override
                    public Principal getUserPrincipal() {
                        String user = getHeader("User");
                        return user == null ? null : () -> user;
                    }
                },
                response);
    }

    /** Advice that comes after the guard, as a transaction's does. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor inside() {
        return new DefaultPointcutAdvisor(
                AnnotationMatchingPointcut.forMethodAnnotation(Idempotent.class), (MethodInterceptor) call -> {
                    ADVISED.set(true);
                    try {
                        return call.proceed();
                    } finally {
                        ADVISED.remove();
                    }
                });
    }

    @Idempotent(value = "checkout", finishWithin = "1h", undoFor = Shop.Declined.class)
    @PostMapping("/checkout")
    public ResponseEntity<String> checkout(
            @RequestBody Cart cart, @RequestHeader(defaultValue = "") String note, Principal buyer) {
        Shop.of(cart.shop()).tries.add(note + " " + (buyer == null ? null : buyer.getName()) + " " + ADVISED.get());
        return till.checkout(cart);
    }

    @Idempotent(value = "spend", token = true, finishWithin = "1h", undoFor = Shop.Declined.class)
    @PostMapping("/spend")
    public ResponseEntity<String> spend(@RequestBody Cart cart) {
        return till.checkout(cart);
    }

    @Idempotent(
            value = "kept",
            finishWithin = "1h",
            undoFor = Shop.Declined.class,
            replayFor = {"402", "5xx"})
    @PostMapping("/kept")
    public ResponseEntity<String> kept(@RequestBody Cart cart) {
        return till.checkout(cart);
    }

    @Idempotent(value = "undo", onCrash = OnCrash.RERUN, undoFor = Shop.Declined.class)
    @PostMapping("/undo")
    public ResponseEntity<String> undo(@RequestBody Cart cart) {
        return till.checkout(cart);
    }

    /** No converter writes it as an image. */
    public record Receipt(String text) {}

    @Idempotent(value = "typed", finishWithin = "1h")
    @PostMapping("/typed")
    public Receipt typed(@RequestBody Cart cart) {
        return new Receipt(till.checkout(cart).getBody());
    }

    @Idempotent(value = "computed", key = "#cart.shop")
    @PostMapping("/computed")
    public String computed(@RequestBody Cart cart) {
        return desk.pay(cart, Map.of());
    }

    @ExceptionHandler(Shop.Declined.class)
    public ResponseEntity<String> declined() {
        return ResponseEntity.status(402).body("declined");
    }

    @RequiredArgsConstructor
    public static class Till {
        private final Steps steps;

        ResponseEntity<String> checkout(Cart cart) {
            Shop shop = Shop.of(cart.shop());
            switch (shop.outcome("start")) {
                case "fail" -> throw new Shop.Busy();
                case "pause" -> shop.job.run("wait");
                case "sold out" -> {
                    return ResponseEntity.status(410).body("sold out");
                }
                default -> {}
            }
            run(shop, shop.undoable("reserve").withOnCrash(OnCrash.RERUN));
            if (cart.card().equals("voucher")) {
                try {
                    run(shop, shop.undoable("voucher"));
                } catch (RuntimeException e) {
                    shop.calls.add("caught " + e.getClass().getSimpleName());
                }
            }
            String charge = run(shop, shop.undoable("charge").withLookup(shop::find));
            if (shop.outcome("check").equals("fraud")) {
                return ResponseEntity.status(422).body("fraud");
            }
            run(shop, shop.step("save"));
            run(shop, shop.step("ship"));
            return ResponseEntity.created(URI.create("/orders/" + cart.shop())).body(charge + " " + UUID.randomUUID());
        }

        private String run(Shop shop, Step<String> step) {
            return steps.run(step, attempt -> shop.take(step.name(), attempt));
        }
    }

    @RequiredArgsConstructor
    public static class Desk {
        private final Till till;

        @Idempotent(value = "desk", key = "#cart.shop", finishWithin = "1h", undoFor = Shop.Declined.class)
        public String pay(Cart cart, Map<String, Object> extras) {
            Shop.of(cart.shop()).tries.add(extras.toString());
            return till.checkout(cart).getBody();
        }
    }
}
