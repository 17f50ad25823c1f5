package dev.onceguard.service;

import org.jspecify.annotations.Nullable;

/** A way to let each token pass once. The product's is {@link TokenGate}; the lab has the others. */
public interface Gate {
    String issue(@Nullable String businessType);

    /** Runs the work or throws the refusal. If the work fails, the token is put back. */
    void pass(@Nullable String token, Runnable work);
}
