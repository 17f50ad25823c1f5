package dev.onceguard.run;

import dev.onceguard.FailureClassifier;
import java.util.List;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The application's {@link FailureClassifier} beans, asked in their order. */
@CommonsLog
@RequiredArgsConstructor
public final class ResultJudge {
    private final List<FailureClassifier> classifiers;

    public boolean isFailure(String type, @Nullable Object returned) {
        for (FailureClassifier classifier : classifiers) {
            try {
                if (classifier.isFailure(type, returned)) {
                    return true;
                }
            } catch (Throwable e) {
                log.error("A FailureClassifier threw " + e.getClass().getName()
                        + ", so it finds no failure in a run of " + type);
            }
        }
        return false;
    }
}
