package dev.onceguard;

/**
 * Thrown by a step that does not run, because it failed on an earlier try and the work went on without it. Every
 * try must take the same path, so catch this wherever the
 * step's own failure is caught.
 */
public final class StepFailedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates one for the step of that name. */
    public StepFailedException(String step) {
        super(
                "The step \"" + step
                        + "\" failed on an earlier try, which went on without it. Catch StepFailedException where you catch that step's own failure.");
    }
}
