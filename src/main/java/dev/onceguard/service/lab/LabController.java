package dev.onceguard.service.lab;

import dev.onceguard.Idempotent;
import dev.onceguard.service.StandInWork;
import dev.onceguard.service.orders.NewOrder;
import dev.onceguard.service.orders.Orders;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.validation.Valid;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.MediaTypeFactory;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The page, and the order route that its first half plays with. */
@RestController
@Hidden
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
@RequiredArgsConstructor
class LabController {
    // Long enough for a double click's second request to meet the first.
    private static final int WORK_MILLIS = 400;

    private final Orders orders;

    @GetMapping("/")
    ResponseEntity<Resource> page() {
        return ResponseEntity.ok()
                .contentType(MediaType.TEXT_HTML)
                .header("Content-Security-Policy", "default-src 'self'; img-src data:")
                .body(new ClassPathResource("page/index.html", LabController.class));
    }

    @GetMapping("/lab/{file:page\\.css|page\\.js|race\\.js|texts\\.js}")
    ResponseEntity<Resource> asset(@PathVariable String file) {
        return ResponseEntity.ok()
                .contentType(MediaTypeFactory.getMediaType(file).orElseThrow())
                .body(new ClassPathResource("page/" + file, LabController.class));
    }

    /** The failure is asked for in a header, so the retry is the same request. */
    @Idempotent(value = "create_order", token = true)
    @PostMapping("/lab/orders")
    @ResponseStatus(HttpStatus.CREATED)
    Orders.Order order(
            @Valid @RequestBody NewOrder order,
            @RequestHeader(name = "Lab-Fail", defaultValue = "false") boolean fail) {
        new StandInWork(WORK_MILLIS, fail).run();
        return orders.create(order.item(), order.quantity());
    }

    @GetMapping("/lab/orders/count")
    long count() {
        return orders.count();
    }
}
