package dev.onceguard.run;

import java.util.function.Supplier;

/** The application has broken a rule of the API. No later try would do better, so under {@code finishWithin} it starts the undoing. */
public final class Misuse extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    public Misuse(String problemAndCure) {
        super(problemAndCure);
    }

    public static void unless(boolean condition, Supplier<String> problemAndCure) {
        if (!condition) {
            throw new Misuse(problemAndCure.get());
        }
    }

    public static boolean isAmongCausesOf(Throwable thrown) {
        return Causes.of(thrown).anyMatch(Misuse.class::isInstance);
    }
}
