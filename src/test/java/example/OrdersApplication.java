package example;

import dev.onceguard.Idempotent;
import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
public class OrdersApplication {
    public record NewOrder(String item) {}

    public record Order(UUID id, String item) {}

    @Idempotent("place_order")
    @PostMapping("/orders")
    public Order place(@RequestBody NewOrder request) {
        System.out.println("Placing an order for " + request.item());
        return new Order(UUID.randomUUID(), request.item());
    }

    public static void main(String[] args) {
        SpringApplication.run(OrdersApplication.class, args);
    }
}
