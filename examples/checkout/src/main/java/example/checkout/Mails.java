package example.checkout;
import static java.util.Objects.requireNonNull;
import static java.nio.charset.StandardCharsets.UTF_8;
import static dev.onceguard.OnCrash.RERUN;
import org.springframework.context.event.EventListener;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.Operations;
import dev.onceguard.OperationEnded;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.security.Principal;
import com.stripe.exception.StripeException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Component;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
/** Tells a customer who has left how their checkout has ended. */
@Component
class Mails {
    private final List<String> sent = new CopyOnWriteArrayList<>();

    @EventListener(condition = "#event.businessType == 'checkout'")
    @Idempotent(value = "checkout_mail", key = "#event.id")
    void ended(OperationEnded event) {
        if (event.reason() != OperationEnded.Reason.NEEDS_PERSON) {
            send(event.caller(), event.state() == Operations.State.DONE ? "Your order is placed." : "You have not been charged.");
        }
    }

    /** Stands in for a mail server. */
    private void send(String customer, String text) {
        sent.add(customer + ": " + text);
    }

    List<String> sent() {
        return List.copyOf(sent);
    }
}
