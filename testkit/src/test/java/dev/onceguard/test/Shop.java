package dev.onceguard.test;

import dev.onceguard.Attempt;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OperationEnded;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.context.event.EventListener;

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
        READS_A_THREAD_LOCAL,
        NO_UNDO,
        RETRY_FOR_ANYTHING,
        LOOKUP_THAT_SWALLOWS_ERRORS,
        LOOKUP_THAT_SWALLOWS_OUTAGES,
        LAG_TOO_SHORT,
        NUMBER_BETWEEN_STEPS
    }

    static final class Cart {
        public String number = "";
    }

    static final class SdkCharge {
        private final String id;

        SdkCharge(String id) {
            this.id = id;
        }

        @Override
        public String toString() {
            return id;
        }
    }

    /** How long the provider's search takes to show a charge, on the real clock. */
    static final AtomicLong SEARCH_LAG_MILLIS = new AtomicLong();

    static final AtomicBoolean DOWN = new AtomicBoolean();

    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static final ThreadLocal<String> LOGIN = new InheritableThreadLocal<>();

    private final Map<String, List<String>> books = new ConcurrentHashMap<>();
    private final Map<String, Long> references = new ConcurrentHashMap<>();
    private final Set<String> told = ConcurrentHashMap.newKeySet();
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

    @Idempotent(value = "keyed", key = "#key", finishWithin = "1h")
    public void checkoutByKey(String key, boolean declined) {
        String number =
                steps.remember("number", String.class, () -> UUID.randomUUID().toString());
        steps.runWithoutResult(
                Step.of("charge")
                        .withOnCrash(OnCrash.RERUN)
                        .withDeclineFor(List.of(Declined.class))
                        .withUndo((nothing, attempt) -> bookOnce(key, "refund", attempt.derivedKey())),
                attempt -> {
                    if (declined) {
                        throw new Declined();
                    }
                    bookOnce(key, "charge", attempt.derivedKey());
                });
        steps.run(Step.of("save", String.class).withTransactional(true), attempt -> book(key, "order", number));
    }

    @Idempotent(value = "refund", key = "#key", finishWithin = "1h")
    public void refund(String key) {
        steps.runWithoutResult(
                Step.of("refund").withOnCrash(OnCrash.RERUN), attempt -> bookOnce(key, "refund", attempt.derivedKey()));
        steps.runWithoutResult(Step.of("mark").withTransactional(true), attempt -> book(key, "mark", key));
    }

    @Idempotent(value = "numbered", key = "#key", finishWithin = "1h")
    public void number(String key, Cart cart) {
        steps.runWithoutResult(Step.of("number").withTransactional(true), attempt -> cart.number = "1001");
    }

    @Idempotent(value = "sdk", key = "#key", finishWithin = "1h")
    public void chargeThroughSdk(String key) {
        steps.run(Step.of("charge", SdkCharge.class).withOnCrash(OnCrash.RERUN), attempt -> new SdkCharge(key));
    }

    @EventListener
    public void ended(OperationEnded event) {
        told.add(event.key());
    }

    public boolean wasTold(String key) {
        return told.contains(key);
    }

    private Optional<String> search(String reference) {
        if (DOWN.get()) {
            throw new UncheckedIOException(new IOException("The provider is down"));
        }
        Long booked = references.get(reference);
        return booked != null && System.currentTimeMillis() - booked >= SEARCH_LAG_MILLIS.get()
                ? Optional.of(reference)
                : Optional.empty();
    }

    private Optional<String> lookUp(String key, Mistake mistake, Attempt attempt) {
        try {
            return search(mistake.name().contains("WRONG") ? key : attempt.derivedKey());
        } catch (RuntimeException e) {
            if (mistake == Mistake.LOOKUP_THAT_SWALLOWS_ERRORS
                    || (mistake == Mistake.LOOKUP_THAT_SWALLOWS_OUTAGES && e instanceof UncheckedIOException)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    void run(String key, Mistake mistake, boolean declined) {
        String number =
                mistake == Mistake.NUMBER_BETWEEN_STEPS ? UUID.randomUUID().toString() : "1001";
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
                .withRetryFor(List.of(mistake == Mistake.RETRY_FOR_ANYTHING ? RuntimeException.class : Declined.class));
        if (mistake != Mistake.NO_UNDO) {
            charge = charge.withUndo((made, attempt) -> bookOnce(key, "refund", attempt.derivedKey()));
        }
        steps.run(
                mistake == Mistake.RERUN_WITHOUT_KEYS
                        ? charge.withOnCrash(OnCrash.RERUN)
                        : charge.withLookup(
                                attempt -> lookUp(key, mistake, attempt),
                                mistake == Mistake.LAG_TOO_SHORT ? Duration.ofMillis(10) : Duration.ofMinutes(5)),
                attempt -> {
                    if (declined) {
                        throw new Declined();
                    }
                    if (mistake == Mistake.WRONG_LOOKUP_AT_A_PROVIDER_THAT_DROPS_REPEATS
                            && references.containsKey(attempt.derivedKey())) {
                        return attempt.derivedKey();
                    }
                    return book(key, "charge", attempt.derivedKey()) + number;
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
        references.putIfAbsent(reference, System.currentTimeMillis());
        return reference;
    }

    private void bookOnce(String key, String entry, String reference) {
        if (!references.containsKey(reference)) {
            book(key, entry, reference);
        }
    }

    public List<String> booksOf(String key) {
        return books.getOrDefault(key, List.of());
    }
}
