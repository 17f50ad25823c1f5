package dev.onceguard.record;

import dev.onceguard.store.Answer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A result, an answer or the arguments, as a record holds them. A large one is moved to a page when the record is written.
 *
 * @param bytes none if they are on the page
 */
public record Payload(Answer bytes, @Nullable UUID page) {
    public static final Payload NONE = of(Answer.NONE);

    public static Payload of(Answer bytes) {
        return new Payload(bytes, null);
    }

    public boolean isPresent() {
        return page != null || bytes.isPresent();
    }
}
