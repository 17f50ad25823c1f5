package example.billing;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.stereotype.Component;

/** Stands in for a mail provider: an effect that no transaction can take back. */
@Component
class Mailer {
    private final Queue<String> sent = new ConcurrentLinkedQueue<>();

    void send(String text) {
        sent.add(text);
    }

    List<String> sent() {
        return List.copyOf(sent);
    }
}
