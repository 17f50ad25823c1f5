package example.admin;

import dev.onceguard.Idempotent;
import dev.onceguard.TokenGenerator;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.web.bind.annotation.RestController;

@RestController
class StockController implements StockApi {
    private final AtomicInteger stock = new AtomicInteger();
    private final AtomicInteger counts = new AtomicInteger();
    private final TokenGenerator tokens;

    StockController(TokenGenerator tokens) {
        this.tokens = tokens;
    }

    @Override
    public Envelope token() {
        return new Envelope(200, tokens.generatorToken("take_stock").token());
    }

    @Override
    @Idempotent(value = "take_stock", token = true)
    public Envelope take(int amount) {
        if (amount <= 0) {
            return new Envelope(400, "take at least one");
        }
        int before = stock.getAndUpdate(now -> now < amount ? now : now - amount);
        return before < amount ? new Envelope(500, "not enough") : new Envelope(200, "left " + (before - amount));
    }

    @Override
    public Envelope add(int amount) {
        return new Envelope(200, "left " + stock.addAndGet(amount));
    }

    @Override
    @RepeatSubmit(interval = "2s")
    public Envelope count(String shelf) {
        return new Envelope(shelf.isBlank() ? 500 : 200, "count " + counts.incrementAndGet());
    }
}
