package example.checkout;

import dev.onceguard.Idempotent;
import dev.onceguard.OperationEnded;
import dev.onceguard.Operations;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Tells a customer who has left how their checkout has ended. */
@Component
class Mails {
    private final List<String> sent = new CopyOnWriteArrayList<>();

    @EventListener(condition = "#event.businessType == 'checkout'")
    @Idempotent(value = "checkout_mail", key = "#event.id")
    void ended(OperationEnded event) {
        if (event.reason() == OperationEnded.Reason.FINISHED) {
            send(event.caller(), "Your order is placed.");
        } else if (event.state() == Operations.State.CANCELLED) {
            send(event.caller(), "You have not been charged.");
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
