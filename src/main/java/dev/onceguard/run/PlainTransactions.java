package dev.onceguard.run;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Gives a transactional step its transaction where the work runs unguarded. Without one, an ORM would drop its changes. */
public interface PlainTransactions {
    @Nullable
    Object within(Callable<?> work) throws Exception;
}
