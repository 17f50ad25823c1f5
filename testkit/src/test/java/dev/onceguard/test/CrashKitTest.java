package dev.onceguard.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations.State;
import dev.onceguard.test.Shop.Mistake;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@SpringBootTest(
        classes = CrashKitTest.Application.class,
        properties = {"onceguard.store=memory", "logging.level.root=OFF"})
class CrashKitTest {
    @Configuration
    @EnableAutoConfiguration
    @Import(Shop.class)
    static class Application {}

    @Autowired
    CrashKit kit;

    @Autowired
    Shop shop;

    private final Set<String> endings = new HashSet<>();

    @BeforeEach
    void logIn() {
        Shop.LOGIN.set("ann");
    }

    @AfterEach
    void logOut() {
        Shop.LOGIN.remove();
        Shop.SEARCH_LAG_MILLIS.set(0);
    }

    private void check(String key, State state) {
        List<String> books = shop.booksOf(key);
        endings.add(state + " " + books);
        assertThat(books).doesNotHaveDuplicates();
        if (state == State.DONE) {
            assertThat(books).contains("reserve", "charge", "order of ann").doesNotContain("release", "refund");
        } else {
            assertThat(List.of(books.contains("release"), books.contains("refund")))
                    .containsExactly(books.contains("reserve"), books.contains("charge"));
        }
    }

    @Test
    void aSoundCheckoutPassesAndIsUndoneTooThoughItsCallSucceeds() {
        kit.test(key -> shop.checkout(key, Mistake.NONE, false), this::check);

        assertThat(endings)
                .containsExactlyInAnyOrder(
                        "DONE [reserve, charge, order of ann]",
                        "UNDONE []",
                        "CANCELLED [reserve, release]",
                        "CANCELLED [reserve, charge, refund, release]");
    }

    @Test
    void soDoesItsDecline() {
        kit.test(key -> shop.checkout(key, Mistake.NONE, true), this::check);

        assertThat(endings)
                .containsExactlyInAnyOrder("UNDONE []", "UNDONE [reserve, release]", "CANCELLED [reserve, release]");
    }

    @Test
    void whatIsKeptOnPagesSurvivesTheEndOfATryThatHasCrashed() {
        String large = "x".repeat(5000);

        kit.test(key -> shop.engrave(key, large), (key, state) -> assertThat(shop.booksOf(key))
                .isEqualTo(state == State.DONE ? List.of(large + large) : List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        EFFECT_OUTSIDE_A_STEP   | crashed before its first step; the client retried: .*mail
        EFFECT_AFTER_THE_LAST_STEP | crashed after the code that follows save, before the work was recorded as done; the client retried: .*mail
        WRONG_LOOKUP_AT_A_PROVIDER_THAT_DROPS_REPEATS | crashed after charge took effect, before it was recorded; the client never returned, and the time ran out
        RERUN_WITHOUT_KEYS      | crashed after charge took effect, before it was recorded; the client never returned: .*duplicate
        LOOKUP_BY_WRONG_KEY     | crashed after charge took effect, before it was recorded; the client retried: .*duplicate
        UNDO_NOT_SAFE_TO_REPEAT | the time ran out; then it crashed after the undo of reserve took effect, before it was recorded: .*duplicate
        NAME_THAT_CHANGES       | crashed before charge \\S+ took effect; the client retried: .*the same names
        READS_THE_LOGIN         | crashed after charge was recorded; the client never returned: .*no session, header or thread-local.*NullPointerException
        NO_UNDO                 | save failed for good, before its effect; the client never returned: .*charge has no undo
            RETRY_FOR_ANYTHING      | charge failed for a while, after its effect; the client never returned: .*duplicate
            LOOKUP_THAT_SWALLOWS_ERRORS | the lookup of charge is empty when it fails
            NUMBER_BETWEEN_STEPS    | charge is given another value than on an earlier try
            READS_A_THREAD_LOCAL    | crashed after charge was recorded; the client never returned: .*order of null
        """)
    void eachMistakeIsCaughtAndItsCrashIsNamed(Mistake mistake, String words) {
        assertThatThrownBy(() -> kit.test(key -> shop.checkout(key, mistake, false), this::check))
                .isInstanceOf(AssertionError.class)
                .message()
                .containsPattern(words)
                .doesNotContain("with no crash");
    }

    @Test
    void aProviderWhoseSearchReallyLagsIsWaitedFor() {
        Shop.SEARCH_LAG_MILLIS.set(300);

        kit.test(key -> shop.checkout(key, Mistake.NONE, false), this::check);

        assertThatThrownBy(() -> kit.test(key -> shop.checkout(key, Mistake.LAG_TOO_SHORT, false), (key, state) -> {}))
                .hasMessageContaining("missed its effect for longer than its lag");
    }

    @Test
    void aProviderThatBooksLaterThanTheLagChargesTwice() {
        CrashKit.Call call = key -> shop.checkout(key, Mistake.NONE, false);

        kit.bookingLate(Duration.ofMinutes(4)).test(call, this::check);

        assertThatThrownBy(() -> kit.bookingLate(Duration.ofMinutes(10)).test(call, this::check))
                .message()
                .containsPattern(
                        "charge timed out, and its provider booked it late; the client never returned: .*duplicate");
    }

    @Test
    void aLookupMustThrowWhileItsProviderIsDown() {
        CrashKit down = kit.withOutage(Shop.DOWN::set);

        down.test(key -> shop.checkout(key, Mistake.NONE, false), this::check);

        assertThatThrownBy(() ->
                        down.test(key -> shop.checkout(key, Mistake.LOOKUP_THAT_SWALLOWS_OUTAGES, false), this::check))
                .hasMessageContaining("the lookup of charge is empty when it fails");
    }

    @Test
    void aChangedArgumentAndALostResultNeedNoCheck() {
        assertThatThrownBy(() -> kit.test(key -> shop.number(key, new Shop.Cart()), (key, state) -> {}))
                .hasMessageContaining("number changes an argument");
        assertThatThrownBy(() -> kit.test(shop::chargeThroughSdk, (key, state) -> {}))
                .hasMessageContaining("the result of charge does not come back");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKeyedCheckoutPassesAndItsCancelsAreTold(boolean declined) {
        kit.bookingLate(Duration.ofHours(1)).test(key -> shop.checkoutByKey(key, declined), (key, state) -> {
            List<List<String>> right = state == State.DONE
                    ? List.of(List.of("charge", "order"))
                    : List.of(List.of(), List.of("charge", "refund"));
            assertThat(shop.booksOf(key)).isIn(right);
            assertThat(state != State.CANCELLED || shop.wasTold(key)).as("told").isTrue();
        });
    }

    @Test
    void aPointOfNoReturnThatIsMeantIsNamed() {
        CrashKit.Check once = (key, state) -> assertThat(shop.booksOf(key)).doesNotHaveDuplicates();

        kit.withPointOfNoReturn("refund").test(shop::refund, once);

        assertThatThrownBy(() -> kit.test(shop::refund, once)).hasMessageContaining("refund has no undo");
    }

    @Test
    void workThatNeedsItsClientFailsUnlessThatIsMeant() {
        CrashKit.Call call = shop::checkoutThatNeedsItsClient;
        assertThatThrownBy(() -> kit.test(call, this::check))
                .hasMessageContaining("the client never returned: it never ended")
                .hasMessageNotContaining("the client retried");

        Set<State> states = new HashSet<>();
        kit.allowingWaits().test(call, (key, state) -> states.add(state));

        assertThat(states).containsExactlyInAnyOrder(State.DONE, State.IN_DOUBT);
    }

    @Test
    void aCallThatIgnoresItsKeyOrFailsAtOnceProvesNothing() {
        String fixed = UUID.randomUUID().toString();

        assertThatThrownBy(() -> kit.test(key -> shop.checkout(fixed, Mistake.NONE, false), (key, state) -> {}))
                .hasMessageContaining("must send the key that it is given");
        assertThatThrownBy(() -> kit.test(key -> shop.checkout(" ", Mistake.NONE, false), this::check))
                .hasCauseInstanceOf(IdempotencyException.class);
    }
}
