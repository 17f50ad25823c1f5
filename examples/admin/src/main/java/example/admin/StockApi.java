package example.admin;

import dev.onceguard.Idempotent;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;

/** Mappings on an interface, as an OpenAPI generator writes them. */
interface StockApi {
    @PostMapping("/stock/token")
    Envelope token();

    @PostMapping("/stock/take")
    Envelope take(@RequestParam int amount);

    @Idempotent("add_stock")
    @PostMapping("/stock/add")
    Envelope add(@RequestBody int amount);

    @PostMapping("/stock/count")
    Envelope count(@RequestParam String shelf);
}
