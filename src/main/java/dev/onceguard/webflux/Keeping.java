package dev.onceguard.webflux;

import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.record.Forwarded;
import dev.onceguard.run.Run;
import dev.onceguard.store.Answer;
import java.io.ByteArrayInputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** How a response is kept and given again. The defaults are for an application's own handlers. */
public interface Keeping {
    /** Null unless the work is a backend's. */
    default @Nullable Forwarded forwarded() {
        return null;
    }

    default boolean keepsHeader(String name) {
        return StoredResponse.keepsHeader(name);
    }

    /** The response is final, as far as its status and headers go. */
    default void beforeAnswer(Run run, int status, HttpHeaders headers) {}

    default Answer toStore(Answer response) {
        return response;
    }

    /** Undoes {@link #toStore}, or throws {@code duplicate}. */
    default Replay toReplay(Answer stored) {
        return Replay.of(new ByteArrayInputStream(stored.bytes()));
    }
}
