package dev.onceguard;

import org.jspecify.annotations.Nullable;

/** A bean of this type recognises failures that are returned rather than thrown, such as an error envelope. */
@FunctionalInterface
public interface FailureClassifier {
    /**
     * Returns true if the work failed without effect, which frees its key or token.
     *
     * @param businessType the guarded operation's type
     * @param returned what the work returned, or its future's value. For a {@code ResponseEntity} it is asked about
     *     the entity and then about its body.
     */
    boolean isFailure(String businessType, @Nullable Object returned);
}
