package dev.onceguard.encryption;

import static dev.onceguard.encryption.CardApp.CARD;
import static dev.onceguard.encryption.CardApp.KEY_A;
import static dev.onceguard.encryption.CardApp.KEY_B;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.DoubtResolver;
import dev.onceguard.engine.Engine;
import dev.onceguard.record.Keyring;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Slot;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.StoreInterceptor;
import java.lang.reflect.Modifier;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import tools.jackson.databind.JsonNode;

/** What encryption promises on every store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SealingContract {
    private static final String REUSED = "422 key_reused";
    private static final String DUPLICATE = "409 duplicate";
    private static final String UNKNOWN = "409 outcome_unknown";

    @AutoClose
    App app;

    private Probe probe;

    abstract String[] store();

    /** All that the store holds, with a character for each byte. */
    abstract String contents();

    /** Sees what goes to the store, and is the application's resolver. */
    @Import(CardApp.class)
    static class Probe {
        final List<Slot.Row> completions = new CopyOnWriteArrayList<>();
        final List<DoubtResolver.Doubt> doubts = new CopyOnWriteArrayList<>();

        final AtomicBoolean loseNextCompletion = new AtomicBoolean();

        @Bean
        DoubtResolver resolver() {
            return doubt -> {
                doubts.add(doubt);
                return DoubtResolver.Resolution.UNKNOWN;
            };
        }

        @Bean
        static StoreInterceptor interceptor(ObjectProvider<Probe> probes) {
            return new StoreInterceptor(call -> {
                Object[] arguments = call.getArguments();
                if (call.getMethod().getName().equals("swap")
                        && arguments[2] instanceof Slot.Row next
                        && next.kind() == Slot.Kind.FINAL) {
                    probes.getObject().completions.add(next);
                    if (probes.getObject().loseNextCompletion.getAndSet(false)) {
                        return ((CompletableFuture<?>) call.proceed())
                                .thenCompose(applied -> CompletableFuture.failedFuture(new SocketTimeoutException()));
                    }
                }
                return call.proceed();
            });
        }
    }

    @BeforeAll
    void start() {
        app = CardApp.start(Probe.class, KEY_A, store());
        probe = app.bean(Probe.class);
    }

    @BeforeEach
    void reset() {
        useKeys(KEY_A);
        probe.completions.clear();
        probe.doubts.clear();
    }

    /** Stands for another instance on the same store, which the memory store cannot have. {@link KeyRolloutTest} has real ones. */
    private void useKeys(String... keys) {
        Keyring other = new Keyring(List.of(keys));
        ReflectionUtils.doWithFields(
                Keyring.class,
                field -> ReflectionTestUtils.setField(
                        ReflectionTestUtils.getField(app.bean(Engine.class), "keys"),
                        field.getName(),
                        ReflectionTestUtils.getField(other, field.getName())),
                field -> !Modifier.isStatic(field.getModifiers()));
    }

    private StoredOperation stored(Purchase purchase) {
        return new StoredOperation(app, "pay", purchase.key());
    }

    private byte[] body(Purchase purchase) {
        return ((Slot.Row) stored(purchase).slot()).body();
    }

    private void replaceBody(Purchase purchase, byte[] body) {
        stored(purchase)
                .change(stored(purchase).id(), seen -> seen.withBody(body).withVersion(seen.version() + 1));
    }

    Stream<String> transactional() {
        return Stream.empty();
    }

    Stream<String> holding() {
        return Stream.of("/key", "/token", "/bean", "/step", "/reject");
    }

    Stream<String> all() {
        return Stream.concat(holding(), transactional());
    }

    Stream<String> rerunning() {
        return Stream.concat(Stream.of("/rerun"), transactional());
    }

    private List<String> secrets(Purchase purchase) {
        Digest request = stored(purchase).record().submission().request();
        assertThat(request).isNotEqualTo(Digest.NONE);
        return List.of(CARD, request.text(), new String(request.bytes(), ISO_8859_1), purchase.derivedKey());
    }

    /** Other tests leave plain records of the same request, so only what is new since then counts. */
    private void assertNoSecretSince(String before, Purchase purchase) {
        String now = contents();
        assertThat(now).isNotEqualTo(before);
        for (String secret : secrets(purchase)) {
            assertThat(StringUtils.countOccurrencesOf(now, secret))
                    .as("copies of %s", secret)
                    .isEqualTo(StringUtils.countOccurrencesOf(before, secret));
        }
    }

    private static void assertRepeats(Purchase purchase, Reply first) {
        assertThat(first.text()).contains(CARD);
        int runs = purchase.job().runs();
        Reply repeat = purchase.call().send();
        if (purchase.route().equals("/reject")) {
            assertThat(repeat.outcome()).isEqualTo(DUPLICATE);
        } else {
            assertThat(repeat.text()).isEqualTo(first.text());
        }
        assertThat(purchase.other().outcome()).isEqualTo(REUSED);
        assertThat(purchase.job().runs()).isEqualTo(runs);
    }

    /** Returns once the run's lease has lapsed. Its work waits to be opened. */
    private CompletableFuture<Reply> lapse(Purchase purchase) {

        CompletableFuture<Reply> first = purchase.job().begin(purchase.call(), "fail");
        stored(purchase).age(Duration.ofHours(2));
        return first;
    }

    @ParameterizedTest
    @MethodSource("all")
    void aRunningAndADoneRecordHoldNoSecretAndKnowTheirRequest(String route) {
        Purchase purchase = Purchase.of(app, route);
        String before = contents();
        CompletableFuture<Reply> first = purchase.job().begin(purchase.call(), "");
        try {
            assertNoSecretSince(before, purchase);
            assertThat(List.of(purchase.other().outcome(), purchase.call().outcome()))
                    .containsExactly(REUSED, "409 in_progress");
        } finally {
            purchase.job().open();
            first.join();
        }
        assertNoSecretSince(before, purchase);
        assertRepeats(purchase, first.join());
    }

    @ParameterizedTest
    @ValueSource(strings = {"/key", "/token", "/bean", "/reject"})
    void aRecordInDoubtHoldsNoSecretAndKnowsItsRequestEvenOnceSettled(String route) {
        Purchase purchase = Purchase.of(app, route);
        String before = contents();
        purchase.leaveInDoubt();
        assertNoSecretSince(before, purchase);
        assertThat(purchase.other().outcome()).isEqualTo(REUSED);
        assertThat(probe.doubts).as("what another request asked the resolver").isEmpty();
        assertThat(purchase.call().outcome()).isEqualTo(UNKNOWN);

        assertThat(purchase.settle(Map.of("resolution", "done")).status()).isEqualTo(200);
        assertThat(List.of(purchase.other().outcome(), purchase.call().outcome()))
                .containsExactly(REUSED, DUPLICATE);
        assertNoSecretSince(before, purchase);
        assertThat(purchase.job().runs()).isOne();
    }

    @ParameterizedTest
    @MethodSource("rerunning")
    void onlyTheSameRequestWithTheKeyTakesALapsedRunOver(String route) {
        Purchase purchase = Purchase.of(app, route);
        CompletableFuture<Reply> first = lapse(purchase);
        try {
            assertOnlyTheSameRequestTakesOver(purchase);
        } finally {
            purchase.job().open();
            first.join();
        }
    }

    @Test
    void onlyTheSameRequestWithTheKeyTakesAStepInDoubtOver() {
        Purchase purchase = Purchase.of(app, "/rerun-step");
        purchase.leaveInDoubt();
        assertOnlyTheSameRequestTakesOver(purchase);
    }

    private void assertOnlyTheSameRequestTakesOver(Purchase purchase) {
        assertThat(purchase.other().outcome()).isEqualTo(REUSED);
        assertRefusedWithoutTheKey(purchase, UNKNOWN);
        // The new attempt writes a plain answer, so it must write a plain fingerprint too.
        useKeys("none", KEY_A);
        assertRepeats(purchase, purchase.call().send());
        assertThat(purchase.job().runs()).isEqualTo(2);
    }

    @Test
    void aPlainStepThatIsTakenOverIsSealed() {
        Purchase purchase = Purchase.of(app, "/rerun-step");
        String before = contents();
        useKeys();
        purchase.leaveInDoubt();
        useKeys(KEY_A);
        assertThat(purchase.other().outcome()).isEqualTo(REUSED);
        Reply second = purchase.call().send();
        assertNoSecretSince(before, purchase);
        assertRepeats(purchase, second);
    }

    private void assertRefusedWithoutTheKey(Purchase purchase, String refusal) {
        for (String[] keys : new String[][] {{}, {KEY_B}}) {
            useKeys(keys);
            assertThat(List.of(purchase.call().outcome(), purchase.other().outcome()))
                    .containsOnly(refusal);
        }
        assertThat(purchase.job().runs()).isOne();
    }

    @ParameterizedTest
    @MethodSource("all")
    void anInstanceWithoutTheKeyRefusesARunningAndADoneRecord(String route) {
        Purchase purchase = Purchase.of(app, route);
        CompletableFuture<Reply> first = purchase.job().begin(purchase.call(), "");
        try {
            assertRefusedWithoutTheKey(purchase, "409 in_progress");
        } finally {
            useKeys(KEY_A);
            purchase.job().open();
            first.join();
        }
        assertRefusedWithoutTheKey(purchase, route.equals("/step") ? UNKNOWN : DUPLICATE);
    }

    @ParameterizedTest
    @MethodSource("holding")
    void anInstanceWithoutTheKeyGivesNobodyAWrongDerivedKey(String route) {
        Purchase purchase = Purchase.of(app, route);
        purchase.leaveInDoubt();
        assertRefusedWithoutTheKey(purchase, UNKNOWN);
        assertThat(probe.doubts).isEmpty();
        assertThat(purchase.listed().has("derivedKey")).isFalse();
    }

    @ParameterizedTest
    @MethodSource("all")
    void aRecordFromBeforeStillReplays(String route) {
        Purchase purchase = Purchase.of(app, route);
        useKeys();
        Reply first = purchase.call().send();
        useKeys(KEY_A);
        assertRepeats(purchase, first);
    }

    @Test
    void noneInFirstPlaceReadsWithoutSealing() {
        Purchase sealed = Purchase.of(app, "/key");
        Reply first = sealed.call().send();
        useKeys("none", KEY_B, KEY_A);
        assertRepeats(sealed, first);

        Purchase plain = Purchase.of(app, "/key");
        Reply second = plain.call().send();
        // This also shows that the search for secrets finds them where they are.
        assertThat(contents())
                .contains(CARD, plain.derivedKey())
                .containsAnyOf(secrets(plain).get(1), secrets(plain).get(2));
        useKeys();
        assertRepeats(plain, second);
    }

    @ParameterizedTest
    @MethodSource("holding")
    void namesAndDerivedKeysAreTheSameWithAndWithoutKeys(String route) {
        Purchase purchase = Purchase.of(app, route);
        useKeys();
        purchase.leaveInDoubt();
        String derivedKey = purchase.derivedKey();
        JsonNode plain = purchase.listed();
        assertThat(purchase.settle(Map.of("resolution", "rerun")).status()).isEqualTo(200);

        useKeys(KEY_A);
        purchase.leaveInDoubt();
        JsonNode sealed = purchase.listed();
        assertThat(purchase.job().runs()).isEqualTo(2);
        assertThat(purchase.derivedKey()).isEqualTo(derivedKey);
        for (String member : List.of("record", "key", "step", "caller", "derivedKey")) {
            assertThat(sealed.get(member)).as(member).isEqualTo(plain.get(member));
        }
        if (!route.equals("/step")) {
            assertThat(purchase.call().outcome()).isEqualTo(UNKNOWN);
            assertThat(probe.doubts)
                    .extracting(doubt -> doubt.key() + " " + doubt.attempt().derivedKey())
                    .containsExactly(purchase.key() + " " + derivedKey);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/key", "/token", "/bean"})
    void anAnswerThatIsCopiedToAnotherRecordIsADuplicate(String route) {
        Purchase other = Purchase.of(app, route);
        other.call().send();
        Purchase purchase = Purchase.of(app, route);
        purchase.call().send();
        replaceBody(purchase, body(other));
        assertThat(List.of(purchase.call().outcome(), purchase.other().outcome()))
                .containsOnly(DUPLICATE);
        assertThat(purchase.job().runs()).isOne();
    }

    /** {@code SealingTest} changes every bit. Here it is each of the first byte, and one of the nonce, the text and the tag. */
    @ParameterizedTest
    @ValueSource(strings = {"/key", "/token", "/bean"})
    void anAnswerThatIsChangedByABitIsADuplicate(String route) {
        Purchase purchase = Purchase.of(app, route);
        Reply first = purchase.call().send();
        byte[] whole = body(purchase);
        for (int bit : new int[] {0, 1, 2, 3, 4, 5, 6, 7, 8, 8 * 13, 8 * whole.length - 1}) {
            byte[] changed = whole.clone();
            changed[bit / 8] ^= (byte) (1 << (bit % 8));
            replaceBody(purchase, changed);
            assertThat(purchase.call().outcome()).as("bit %d", bit).isEqualTo(DUPLICATE);
        }
        replaceBody(purchase, whole);
        assertThat(purchase.call().send().text()).isEqualTo(first.text());
        assertThat(purchase.job().runs()).isOne();
    }

    @Test
    void anOperatorsResultIsSealedAndBoundToTheRequest() {
        Purchase purchase = Purchase.of(app, "/step");
        String before = contents();
        purchase.leaveInDoubt();
        assertNoSecretSince(before, purchase);
        assertThat(List.of(purchase.other().outcome(), purchase.call().outcome()))
                .containsExactly(REUSED, UNKNOWN);
        Call settle = purchase.settling(
                Map.of("resolution", "done", "result", "{\"id\":null,\"derivedKey\":null,\"card\":\"" + CARD + "\"}"));

        useKeys();
        assertThat(settle.outcome()).isEqualTo("400");
        useKeys(KEY_B, KEY_A);
        assertThat(settle.outcome()).isEqualTo("200");

        assertRepeats(purchase, purchase.call().send());
        assertNoSecretSince(before, purchase);
        assertThat(purchase.job().runs()).isOne();
    }

    @Test
    void aJournalWhoseKeyIsDroppedIsListedAndGoesOnOnceTheKeyIsBack() {
        Purchase purchase = Purchase.of(app, "/step");
        Reply first = purchase.call().send();

        assertRefusedWithoutTheKey(purchase, UNKNOWN);
        assertThat(purchase.listed().get("state").asString()).isEqualTo("unreadable");

        useKeys(KEY_B, KEY_A);
        assertRepeats(purchase, first);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/step", "/void-step"})
    void aJournalThatIsCopiedToAnotherRecordIsHeld(String route) {
        Purchase other = Purchase.of(app, route);
        other.call().send();

        Purchase purchase = Purchase.of(app, route);
        purchase.call().send();
        replaceBody(purchase, body(other));

        assertThat(List.of(purchase.call().outcome(), purchase.other().outcome()))
                .containsOnly(UNKNOWN);
        assertThat(purchase.job().runs()).isOne();
    }

    @Test
    void anEndThatIsSentAgainChangesNothing() {
        Purchase purchase = Purchase.of(app, "/key");
        probe.loseNextCompletion.set(true);
        Reply first = purchase.call().send();
        await().until(() -> probe.completions.size() > 1);
        await().until(app.bean(Engine.class)::isIdle);
        assertThat(body(purchase)).isEqualTo(probe.completions.get(0).body());
        assertRepeats(purchase, first);
    }
}
