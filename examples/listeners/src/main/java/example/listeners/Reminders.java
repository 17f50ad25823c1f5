package example.listeners;

import dev.onceguard.Idempotent;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.stereotype.Component;

/** The guard is here and not on a listener, so a duplicate skips the work and is still acknowledged. */
@Component
class Reminders {
    /** Stands in for a mail provider: an effect that no transaction can take back. */
    private final Queue<String> sent = new ConcurrentLinkedQueue<>();

    /** The key is the producer's id for the event: an event that is published twice is two messages. */
    @Idempotent(value = "send_reminder", key = "#eventId")
    void send(String eventId, String text) {
        sent.add(text);
    }

    List<String> sent() {
        return List.copyOf(sent);
    }
}
