package dev.onceguard.test;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A checkout that makes the mistake which it is asked to, with the books of a provider that ignores keys and can be searched. */
class Shop {
    enum Mistake {
        NONE,
        EFFECT_OUTSIDE_A_STEP,
        EFFECT_AFTER_THE_LAST_STEP,
        RERUN_WITHOUT_KEYS,
        LOOKUP_BY_WRONG_KEY,
        WRONG_LOOKUP_AT_A_PROVIDER_THAT_DROPS_REPEATS,
        UNDO_NOT_SAFE_TO_REPEAT,
        NAME_THAT_CHANGES,
        READS_THE_LOGIN,
        READS_A_THREAD_LOCAL
    }

    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static final ThreadLocal<String> LOGIN = new InheritableThreadLocal<>();

    private final Map<String, List<String>> books = new ConcurrentHashMap<>();
    private final Set<String> references = ConcurrentHashMap.newKeySet();
    private final Steps steps;

    Shop(Steps steps) {
        this.steps = steps;
    }

    @Idempotent(value = "checkout", key = "#key", finishWithin = "1h", undoFor = Declined.class)
    public void checkout(String key, Mistake mistake, boolean declined) {
        run(key, mistake, declined);
    }

    @Idempotent(value = "retried", key = "#key", onCrash = OnCrash.RERUN)
    public void checkoutThatNeedsItsClient(String key) {
        run(key, Mistake.NONE, false);
    }

    @Idempotent(value = "engrave", key = "#key", finishWithin = "1h")
    public void engrave(String key, String text) {
        String draft = steps.run(
                Step.of("draft", String.class).withOnCrash(OnCrash.RERUN).withUndo((made, attempt) -> {}),
                attempt -> text);
        steps.runWithoutResult(
                Step.of("engrave").withOnCrash(OnCrash.RERUN),
                attempt -> bookOnce(key, text + draft, attempt.derivedKey()));
    }

    void run(String key, Mistake mistake, boolean declined) {
        if (mistake == Mistake.EFFECT_OUTSIDE_A_STEP) {
            book(key, "mail", UUID.randomUUID().toString());
        }
        steps.runWithoutResult(
                Step.of("reserve")
                        .withOnCrash(OnCrash.RERUN)
                        .withUndo((nothing, attempt) -> bookOnce(
                                key,
                                "release",
                                mistake == Mistake.UNDO_NOT_SAFE_TO_REPEAT
                                        ? UUID.randomUUID().toString()
                                        : attempt.derivedKey())),
                attempt -> bookOnce(key, "reserve", attempt.derivedKey()));
        Step<String> charge = Step.of(
                        mistake == Mistake.NAME_THAT_CHANGES ? "charge " + UUID.randomUUID() : "charge", String.class)
                .withRetryFor(List.of(Declined.class))
                .withUndo((made, attempt) -> bookOnce(key, "refund", attempt.derivedKey()));
        steps.run(
                mistake == Mistake.RERUN_WITHOUT_KEYS
                        ? charge.withOnCrash(OnCrash.RERUN)
                        : charge.withLookup(
                                attempt -> Optional.of(mistake.name().contains("WRONG") ? key : attempt.derivedKey())
                                        .filter(references::contains),
                                Duration.ofMinutes(5)),
                attempt -> {
                    if (declined) {
                        throw new Declined();
                    }
                    if (mistake == Mistake.WRONG_LOOKUP_AT_A_PROVIDER_THAT_DROPS_REPEATS
                            && references.contains(attempt.derivedKey())) {
                        return attempt.derivedKey();
                    }
                    return book(key, "charge", attempt.derivedKey());
                });
        steps.run(
                Step.of("save", String.class).withTransactional(true),
                attempt -> book(
                        key,
                        switch (mistake) {
                            case READS_THE_LOGIN -> "order of " + LOGIN.get().strip();
                            case READS_A_THREAD_LOCAL -> "order of " + LOGIN.get();
                            default -> "order of ann";
                        },
                        attempt.derivedKey()));
        if (mistake == Mistake.EFFECT_AFTER_THE_LAST_STEP) {
            book(key, "mail", UUID.randomUUID().toString());
        }
    }

    private String book(String key, String entry, String reference) {
        books.computeIfAbsent(key, same -> new CopyOnWriteArrayList<>()).add(entry);
        references.add(reference);
        return reference;
    }

    private void bookOnce(String key, String entry, String reference) {
        if (!references.contains(reference)) {
            book(key, entry, reference);
        }
    }

    public List<String> booksOf(String key) {
        return books.getOrDefault(key, List.of());
    }
}
