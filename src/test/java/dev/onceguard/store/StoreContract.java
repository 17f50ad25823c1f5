package dev.onceguard.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Claim.Mode;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Submission;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every store must do. */
public abstract class StoreContract {
    // Long enough that real time plays no part: tests move the store's clock instead.
    protected static final Duration LEASE = Duration.ofMinutes(5);
    protected static final Duration RETENTION = Duration.ofMinutes(60);
    protected static final Duration TOKEN_TTL = Duration.ofMinutes(20);
    protected static final Duration PAST_LEASE = LEASE.plusMinutes(1);
    protected static final ClaimResult FIRST = new ClaimResult.Granted(1);
    protected static final Answer ANSWER = new Answer(new byte[] {0, 1, -1, '\r', '\n'});
    private static final ClaimResult UNKNOWN = new ClaimResult.Refused(RefusalCode.OUTCOME_UNKNOWN);
    private static final ClaimResult REUSED = new ClaimResult.Refused(RefusalCode.KEY_REUSED);

    protected abstract BlockingStore store();

    /** Makes everything in the store that much older. */
    protected abstract void advance(Duration time);

    protected static Submission key() {
        return Submission.ofKey("charge", UUID.randomUUID().toString(), "ann", Digest.of("request"));
    }

    protected static Claim attempt(Submission submission, Mode mode) {
        return new Claim(submission, UUID.randomUUID(), mode, LEASE, RETENTION, TOKEN_TTL, 1234, 2 << 20);
    }

    protected Submission token(String value, Duration life) {
        Submission token = Submission.ofToken("create_order", TokenService.unissued(), "ann", Digest.of("request"));
        store().issue(token.id(), value, life);
        return token;
    }

    protected Claim running(Submission submission) {
        Claim claim = attempt(submission, Mode.HOLD);
        assertThat(store().claim(claim)).isEqualTo(FIRST);
        return claim;
    }

    protected ClaimResult retry(Submission submission) {
        return store().claim(attempt(submission, Mode.HOLD));
    }

    private static Submission by(String caller, Submission same) {
        return new Submission(same.id(), same.type(), same.key(), caller, same.request());
    }

    private void release(Claim claim) {
        store().release(claim.id(), claim.owner());
    }

    @Test
    void oneOfManyRacersIsGranted() {
        for (int round = 0; round < 10; round++) {
            Submission submission = round % 2 == 0 ? key() : token(Store.ANYONE, TOKEN_TTL);
            assertThat(Together.run(8, i -> retry(submission)))
                    .containsOnlyOnce(FIRST)
                    .containsOnly(FIRST, ClaimResult.IN_PROGRESS);
        }
    }

    @Test
    void oneOfManyRacersTakesOver() {
        Submission key = running(key()).submission();
        advance(PAST_LEASE);
        ClaimResult second = new ClaimResult.Granted(2);
        assertThat(Together.run(8, i -> store().claim(attempt(key, Mode.RERUN))))
                .containsOnlyOnce(second)
                .containsOnly(second, ClaimResult.IN_PROGRESS);
    }

    @Test
    void everyStepIsSafeToSendTwice() {
        Claim claim = running(token(Store.ANYONE, TOKEN_TTL));
        assertThat(store().claim(claim)).isEqualTo(FIRST);
        assertThat(List.of(
                        store().renew(claim),
                        store().renew(claim),
                        store().complete(claim, ANSWER),
                        store().complete(claim, ANSWER)))
                .containsOnly(true);
        assertThat(retry(claim.submission())).isEqualTo(new ClaimResult.Done(ANSWER));
    }

    @Test
    void doneIsFinal() {
        Claim claim = running(key());
        store().complete(claim, ANSWER);
        assertThat(List.of(store().renew(claim), store().doubt(claim), store().complete(claim, Answer.NONE)))
                .containsOnly(false);
        release(claim);
        assertThat(retry(claim.submission())).isEqualTo(new ClaimResult.Done(ANSWER));
    }

    @Test
    void aMegabyteAnswerComesBackWhole() {
        byte[] bytes = new byte[1 << 20];
        new Random(1).nextBytes(bytes);
        Claim claim = running(key());
        store().complete(claim, new Answer(bytes));
        assertThat(retry(claim.submission())).isEqualTo(new ClaimResult.Done(new Answer(bytes)));
    }

    @Test
    void aDifferentRequestIsRefusedInEveryStateAndNeverTakesOver() {
        Claim claim = running(key());
        Submission other = Submission.ofKey("charge", claim.submission().key(), "ann", Digest.of("another"));
        assertThat(retry(other)).isEqualTo(REUSED);
        advance(PAST_LEASE);
        assertThat(store().claim(attempt(other, Mode.RERUN))).isEqualTo(REUSED);
        assertThat(store().complete(claim, ANSWER)).isTrue();
        assertThat(retry(other)).isEqualTo(REUSED);
    }

    @Test
    void keysAreExactTextAndNeverSyntax() {
        String unique = UUID.randomUUID().toString();
        assertThat(Stream.of("abc", "ABC", "abc ", "{a}*'; --\r\n\0", "订单😀", "x".repeat(1000)))
                .extracting(key -> retry(Submission.ofKey("charge", unique + key, key, Digest.NONE)))
                .containsOnly(FIRST);
    }

    @Test
    void aKeyWithAnUnpairedSurrogateIsShownExactly() {
        Claim claim = running(Submission.ofKey("charge", UUID.randomUUID() + "\ud800", "ann\udc00", Digest.NONE));
        assertThat(store().find(claim.id()).run().submission()).isEqualTo(claim.submission());
    }

    @Test
    void aReleaseCanGiveItsTokenALongerLife() {
        Claim claim = running(token(Store.ANYONE, TOKEN_TTL));
        store().release(claim.id(), claim.owner(), RETENTION);
        advance(TOKEN_TTL.multipliedBy(2));
        assertThat(retry(claim.submission())).isEqualTo(FIRST);
    }

    @Test
    void claimsThatArriveAfterTheirReleasesWriteNothing() {
        Submission token = token(Store.ANYONE, TOKEN_TTL);
        List<Claim> late = List.of(attempt(token, Mode.HOLD), attempt(token, Mode.SPEND));
        late.forEach(this::release);
        assertThat(late).extracting(store()::claim).containsOnly(ClaimResult.TOO_LATE);
        assertThat(retry(token)).isEqualTo(FIRST);
    }

    @Test
    void aSuccessorsRecordSurvivesWhateverTheStalledOwnerDoes() {
        Claim stalled = running(token(Store.ANYONE, TOKEN_TTL));
        advance(PAST_LEASE);
        assertThat(retry(stalled.submission())).isEqualTo(UNKNOWN);
        assertThat(store().claim(attempt(stalled.submission(), Mode.RERUN))).isEqualTo(new ClaimResult.Granted(2));

        assertThat(List.of(store().renew(stalled), store().complete(stalled, ANSWER), store().doubt(stalled)))
                .containsOnly(false);
        release(stalled);

        assertThat(retry(stalled.submission())).isEqualTo(ClaimResult.IN_PROGRESS);
    }

    @Test
    void aRunInDoubtIsNeverTakenOver() {
        Claim claim = running(key());
        assertThat(List.of(store().doubt(claim), store().doubt(claim))).containsOnly(true);
        advance(PAST_LEASE);
        assertThat(store().claim(attempt(claim.submission(), Mode.RERUN))).isEqualTo(UNKNOWN);
    }

    private static Slot.Versioned journal(Claim owner, long version) {
        return new Slot.Versioned(
                RecordState.RUNNING,
                owner.owner(),
                version,
                0,
                owner.lease().toMillis(),
                Slot.Versioned.NEVER,
                owner.lifeMillis(),
                ANSWER);
    }

    @ParameterizedTest(name = "of a token {0}")
    @ValueSource(booleans = {true, false})
    void aJournalIsDueOnceItsLeaseAndItsPauseHavePassed(boolean isToken) {
        Claim claim = running(isToken ? token(Store.ANYONE, TOKEN_TTL) : key());
        RecordId id = claim.id();
        Slot.Versioned running = journal(claim, 1).withLease(0).withPause(0);
        store().swap(id, store().read(id), running);
        RecordId listed = store().due().get(0);
        assertThat(store().read(listed)).isInstanceOf(Slot.Versioned.class);
        assertThat(store().due(listed)).isEmpty();

        store().renew(claim);
        assertThat(store().due()).as("after a renewal").isEmpty();

        Slot.Versioned free = running.withState(RecordState.IN_DOUBT).withVersion(2);
        store().swap(id, running, free);
        await().until(() -> store().due().equals(List.of(listed)));
        assertThat(store().list("", 1).records()).hasSize(1);

        store().swap(id, free, free.withVersion(3).withPause(60_000));
        assertThat(store().due()).as("in its back-off").isEmpty();
        store().swap(id, free.withVersion(3), free.withVersion(4).withPause(Slot.Versioned.NEVER));
        assertThat(store().due()).isEmpty();
    }

    @ParameterizedTest(name = "of a token {0}")
    @ValueSource(booleans = {true, false})
    void oneRacerSwapsAJournalInAndNoCallOfFormatOneDisturbsIt(boolean isToken) {
        Claim claim = running(isToken ? token(Store.ANYONE, TOKEN_TTL) : key());
        Slot seen = store().read(claim.id());
        assertThat(Together.run(8, i -> store().swap(claim.id(), seen, journal(claim, i))))
                .containsOnlyOnce(true);
        Slot.Versioned won = (Slot.Versioned) store().read(claim.id());
        assertThat(won.body()).isEqualTo(ANSWER);

        advance(PAST_LEASE);
        Claim other = attempt(claim.submission(), Mode.RERUN);
        assertThat(store().claim(other)).isEqualTo(ClaimResult.JOURNALED);
        assertThat(List.of(
                        store().doubt(claim),
                        store().resolve(claim.id(), claim.owner(), true),
                        store().complete(other, ANSWER),
                        store().renew(other)))
                .containsOnly(false);
        release(claim);
        assertThat(store().list("", 1000).records())
                .extracting(RecordView::owner)
                .contains(claim.owner());

        assertThat(store().renew(claim)).isTrue();
        Slot.Versioned renewed = (Slot.Versioned) store().read(claim.id());
        assertThat(renewed.isUnsettled()).isFalse();
        assertThat(renewed.age())
                .isBetween(PAST_LEASE.toMillis(), PAST_LEASE.plusMinutes(1).toMillis());
        assertThat(store().swap(claim.id(), won, journal(claim, 9)))
                .as("a renewal keeps the version")
                .isTrue();
        assertThat(store().swap(claim.id(), won, journal(claim, 10))).isFalse();
        assertThat(store().complete(claim, ANSWER)).isTrue();
        assertThat(retry(claim.submission())).isEqualTo(new ClaimResult.Done(ANSWER));
    }

    @Test
    void aSwapSpendsATokenAndPutsItBack() {
        Claim claim = attempt(token(Store.ANYONE, TOKEN_TTL), Mode.HOLD);
        Slot token = store().read(claim.id());
        assertThat(store().swap(claim.id(), Slot.EMPTY, journal(claim, 1))).isFalse();
        assertThat(store().swap(claim.id(), token, journal(claim, 1))).isTrue();
        assertThat(store().swap(claim.id(), token, journal(claim, 2))).isFalse();
        assertThat(store().swap(claim.id(), journal(claim, 1), token)).isTrue();
        assertThat(retry(claim.submission())).isEqualTo(FIRST);
    }

    @Test
    void aSwapTakesWhatHasExpiredForAbsent() {
        Claim claim = running(key());
        advance(RETENTION.plus(PAST_LEASE));
        assertThat(store().swap(claim.id(), Slot.EMPTY, journal(claim, 1))).isTrue();
        assertThat(store().swap(claim.id(), journal(claim, 1), Slot.EMPTY)).isTrue();
        assertThat(store().read(claim.id())).isEqualTo(Slot.EMPTY);
    }

    @Test
    void aStepIsListedByItsNameAndSettledWithAResult() {
        Claim step = running(token(Store.ANYONE, TOKEN_TTL).step("ship: 1"));
        store().doubt(step);
        assertThat(store().list("", 1000).records())
                .filteredOn(record -> record.run() != null)
                .extracting(record -> record.run().submission())
                .contains(step.submission());
        assertThat(store().resolve(step.id(), step.owner(), ANSWER)).isTrue();
        assertThat(store().claim(attempt(step.submission(), Mode.HOLD))).isEqualTo(new ClaimResult.Done(ANSWER));
    }

    @Test
    void aTokenIsItsCallersAndAnAnonymousOneItsFirstSpenders() {
        Submission bound = token(Digest.ofCaller("ann"), TOKEN_TTL);
        assertThat(retry(by("bob", bound))).isEqualTo(ClaimResult.NO_SUCH_TOKEN);
        release(running(bound));
        assertThat(retry(by("", bound))).isEqualTo(ClaimResult.NO_SUCH_TOKEN);

        Submission open = token(Store.ANYONE, TOKEN_TTL);
        release(running(open));
        store().complete(running(by("bob", open)), ANSWER);
        assertThat(retry(open)).isEqualTo(ClaimResult.NO_SUCH_TOKEN);
    }

    @Test
    void aTokenThatIsPutBackKeepsALongerLife() {
        Submission token = token(Store.ANYONE, TOKEN_TTL.multipliedBy(3));
        release(running(token));
        advance(TOKEN_TTL.multipliedBy(2));
        assertThat(retry(token)).isEqualTo(FIRST);
    }

    @Test
    void completionWritesALostRecordAgainAndDeletesItsToken() {
        Submission token = token(Store.ANYONE, RETENTION.multipliedBy(2));
        assertThat(store().complete(attempt(token, Mode.HOLD), ANSWER)).isTrue();
        assertThat(retry(token)).isEqualTo(new ClaimResult.Done(ANSWER));
        advance(RETENTION.plusMinutes(1));
        assertThat(retry(token)).isEqualTo(ClaimResult.NO_SUCH_TOKEN);
    }

    @Test
    void aRenewedRunOutlivesItsFirstRetention() {
        Claim claim = running(key());
        advance(RETENTION);
        assertThat(store().renew(claim)).isTrue();
        assertThat(retry(claim.submission())).isEqualTo(ClaimResult.IN_PROGRESS);
        advance(RETENTION);
        assertThat(retry(claim.submission())).isEqualTo(UNKNOWN);
        advance(PAST_LEASE);
        assertThat(retry(claim.submission())).isEqualTo(FIRST);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void randomInterleavingsAgreeWithTheModel(long seed) {
        Random random = new Random(seed);
        boolean isToken = seed % 2 == 0;
        Submission base = isToken ? token(Store.ANYONE, TOKEN_TTL) : key();
        StoreModel model = new StoreModel(isToken);
        List<Claim> attempts = new ArrayList<>();
        for (int step = 0; step < 250; step++) {
            if (attempts.isEmpty() || random.nextInt(3) == 0) {
                attempts.add(attempt(
                        new Submission(
                                base.id(),
                                base.type(),
                                base.key(),
                                isToken && random.nextInt(6) == 0 ? "bob" : "ann",
                                random.nextInt(6) == 0 ? Digest.of("another") : base.request()),
                        List.of(Mode.HOLD, Mode.RERUN, Mode.SPEND).get(random.nextInt(isToken ? 3 : 2))));
            }
            // Mostly the owner or a newcomer, but also resends and stragglers.
            Claim claim = model.owner() != null && random.nextInt(3) == 0
                    ? model.owner()
                    : attempts.get(Math.max(0, attempts.size() - 1 - random.nextInt(3)));
            Answer answer = new Answer(claim.owner().toString().getBytes(UTF_8));
            String at = "step " + step;
            switch (random.nextInt(19)) {
                case 0, 1 -> assertThat(store().renew(claim)).as(at).isEqualTo(model.renew(claim));
                case 2 -> assertThat(store().complete(claim, answer)).as(at).isEqualTo(model.end(claim, answer));
                case 3 -> assertThat(store().doubt(claim)).as(at).isEqualTo(model.end(claim, null));
                case 4, 5 -> {
                    release(claim);
                    model.release(claim);
                }
                case 6, 7, 8 -> {
                    // Multiples of 7 minutes never land on an expiry, where real milliseconds would decide.
                    int minutes = model.isEnded() ? 49 : 7;
                    advance(Duration.ofMinutes(minutes));
                    if (model.advance(minutes)) {
                        store().issue(base.id(), Store.ANYONE, TOKEN_TTL);
                    }
                }
                case 9, 10 -> {
                    Answer given = random.nextInt(3) == 0 ? ANSWER : null;
                    assertThat(store().resolve(claim.id(), claim.owner(), given))
                            .as(at)
                            .isEqualTo(model.resolve(claim, given));
                }
                default -> assertThat(store().claim(claim)).as(at).isEqualTo(model.claim(claim));
            }
            RecordView found = store().find(base.id());
            assertThat(found != null && found.isUnsettled() ? found.run().number() : 0)
                    .as(at)
                    .isEqualTo(model.listed());
        }
    }

    @Test
    void runsInDoubtOrLapsedAreListedInPagesAndNothingElseIs() {
        Set<Submission> unsettled = new HashSet<>();
        for (int i = 0; i < 15; i++) {
            unsettled.add(running(token(Store.ANYONE, TOKEN_TTL)).submission());
            Claim doubted = running(key());
            store().doubt(doubted);
            unsettled.add(doubted.submission());
            store().complete(running(key()), ANSWER);
        }
        advance(PAST_LEASE);
        running(key());
        store().claim(attempt(token(Store.ANYONE, TOKEN_TTL), Mode.SPEND));

        List<RecordView.Page> pages = Stream.iterate(
                        store().list("", 4),
                        Objects::nonNull,
                        page -> page.next() == null ? null : store().list(page.next(), 4))
                .toList();

        assertThat(pages)
                .hasSizeGreaterThan(1)
                .flatExtracting(RecordView.Page::records)
                .filteredOn(record -> record.run() != null)
                .extracting(record -> record.run().submission())
                .hasSameElementsAs(unsettled);
        // The operator's endpoint takes no other cursor.
        assertThat(pages)
                .map(RecordView.Page::next)
                .filteredOn(Objects::nonNull)
                .allMatch(next -> next.matches("[\\w-]{1,1000}"));
        assertThat(store().describe()).containsKey("store");
    }

    @ParameterizedTest(name = "rerun {0}")
    @ValueSource(booleans = {true, false})
    void resolvingAppliesOnlyToTheAttemptSeenAndOnlyOnceItIsUnsettled(boolean rerun) {
        Claim paused = running(token(Digest.ofCaller("ann"), TOKEN_TTL));
        assertThat(store().resolve(paused.id(), paused.owner(), rerun)).isFalse();
        advance(PAST_LEASE);
        assertThat(store().find(paused.id()).run())
                .isEqualTo(new RecordView.Attempted(paused.submission(), paused.owner(), 1, 1234));
        assertThat(store().resolve(paused.id(), UUID.randomUUID(), rerun)).isFalse();

        assertThat(Together.run(4, i -> store().resolve(paused.id(), paused.owner(), rerun)))
                .containsOnlyOnce(true);

        // The paused owner wakes and fails.
        release(paused);
        assertThat(retry(by("bob", paused.submission()))).isEqualTo(ClaimResult.NO_SUCH_TOKEN);
        assertThat(retry(paused.submission())).isEqualTo(rerun ? FIRST : new ClaimResult.Done(Answer.NONE));
        advance(RETENTION.plus(PAST_LEASE));
        assertThat(store().find(paused.id())).isNull();
    }
}
