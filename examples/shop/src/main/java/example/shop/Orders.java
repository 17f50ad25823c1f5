package example.shop;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Service;

/** The shop's books, kept in memory. */
@Service
class Orders {
    record Order(int id, String item, int quantity) {}

    private final AtomicInteger count = new AtomicInteger();

    Order place(String item, int quantity) {
        return new Order(count.incrementAndGet(), item, quantity);
    }

    int count() {
        return count.get();
    }
}
