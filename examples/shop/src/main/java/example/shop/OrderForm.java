package example.shop;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Idempotent;
import dev.onceguard.TokenGenerator;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;

/** A server-rendered form. Its token travels in a hidden field of templates/order.html. */
@Controller
class OrderForm {
    record Fields(@NotBlank @Nullable String item, @Nullable String token) {}

    private final Orders orders;
    private final TokenGenerator tokens;

    OrderForm(Orders orders, TokenGenerator tokens) {
        this.orders = orders;
        this.tokens = tokens;
    }

    @GetMapping("/order")
    String blank(Model model) {
        // People take longer over a form than the default five minutes.
        model.addAttribute(
                "fields",
                new Fields(
                        "",
                        tokens.generatorToken("order_form", Duration.ofHours(1)).token()));
        return "order";
    }

    /** A double click's second request waits for the first, and gets the same redirect. */
    @Idempotent(value = "order_form", token = true, waitFor = "10s")
    @PostMapping("/order")
    String submit(@Valid Fields fields, BindingResult errors) {
        if (errors.hasErrors()) {
            // Errors put the token back, so the corrected form can carry it again.
            return "order";
        }
        return "redirect:/order?placed="
                + orders.place(requireNonNull(fields.item()), 1).id();
    }
}
