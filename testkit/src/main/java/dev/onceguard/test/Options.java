package dev.onceguard.test;

import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a test has told its kit.
 *
 * @param lateness null unless a provider may book late
 * @param outage takes the providers down and brings them back; null if the test cannot
 * @param pointsOfNoReturn the steps that are meant to have no undo
 */
record Options(
        boolean mayWait,
        @Nullable Duration lateness,
        @Nullable Consumer<Boolean> outage,
        Set<String> pointsOfNoReturn) {
    static final Options USUAL = new Options(false, null, null, Set.of());
}
