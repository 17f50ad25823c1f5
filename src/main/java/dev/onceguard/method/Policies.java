package dev.onceguard.method;

import dev.onceguard.Idempotent;
import dev.onceguard.OnDuplicate;
import dev.onceguard.run.Durations;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Statuses;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;

/** Reads the annotation's attributes, and checks them against each other. */
public final class Policies {
    private Policies() {}

    /** Throws an IllegalArgumentException that names the cure. */
    public static Policy of(Idempotent annotation, UnaryOperator<String> placeholders) {
        Assert.isTrue(
                !annotation.token() || annotation.key().isEmpty(),
                "token and key are two sources for one key. Remove one");
        Assert.isTrue(
                annotation.fingerprint().isEmpty() || !annotation.key().isEmpty(),
                "fingerprint goes with key. Add key, or remove it");
        Duration debounce = duration("debounce", placeholders.apply(annotation.debounce()));
        if (debounce != null) {
            Assert.isTrue(
                    !annotation.token()
                            && !annotation.transactional()
                            && annotation.required()
                            && annotation.noRetryFor().length
                                            + annotation.retryFor().length
                                            + annotation.replayFor().length
                                    == 0
                            && (annotation.key() + annotation.waitFor() + annotation.retention()).isEmpty(),
                    "debounce has no key, and never replays or holds. Remove every other attribute but message");
            Durations.checked("debounce", debounce);
        }
        return Policy.of(annotation.value())
                .keySource(debounce != null ? Policy.KeySource.REQUEST : keySource(annotation))
                .required(annotation.required())
                .message(annotation.message())
                .onDuplicate(debounce != null ? OnDuplicate.REJECT : annotation.onDuplicate())
                .onCrash(annotation.onCrash())
                .noRetryFor(List.of(annotation.noRetryFor()))
                .retryFor(List.of(annotation.retryFor()))
                .replayFor(Statuses.toReplay(List.of(annotation.replayFor())))
                .waitFor(duration("waitFor", placeholders.apply(annotation.waitFor())))
                .retention(
                        debounce != null ? debounce : duration("retention", placeholders.apply(annotation.retention())))
                .transactional(annotation.transactional())
                .undoFor(List.of(annotation.undoFor()))
                .pendingFor(List.of(annotation.pendingFor()))
                .finishWithin(duration("finishWithin", placeholders.apply(annotation.finishWithin())))
                .build();
    }

    private static Policy.KeySource keySource(Idempotent annotation) {
        if (annotation.token()) {
            return Policy.KeySource.TOKEN;
        }
        return annotation.key().isEmpty() ? Policy.KeySource.CLIENT : Policy.KeySource.COMPUTED;
    }

    private static @Nullable Duration duration(String name, String text) {
        if (text.isEmpty()) {
            return null;
        }
        try {
            return DurationStyle.detectAndParse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(name + " is no duration. Write one such as \"5s\"", e);
        }
    }
}
