package example.checkout;

import dev.onceguard.Idempotent;
import example.checkout.Orders.Order;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Stands in for the second service. */
@RestController
class ParcelController {
    private final List<Order> parcels = new CopyOnWriteArrayList<>();

    @Idempotent("parcel")
    @PostMapping("/parcels")
    void book(@RequestBody Order order) {
        parcels.add(order);
    }

    @GetMapping("/parcels")
    List<Order> parcels() {
        return parcels;
    }
}
