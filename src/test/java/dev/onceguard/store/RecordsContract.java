package dev.onceguard.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Claim.Mode;
import dev.onceguard.record.Found;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.LateResults;
import dev.onceguard.run.Trace;
import dev.onceguard.store.Attempts.Met;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of a plain run, over a store whose clock can jump. No store knows them, but each carries their times in its own way. */
public abstract class RecordsContract extends StoreContract {
    protected static final Met FIRST = Met.granted(1);
    protected static final Met IN_PROGRESS = Met.refused(Bid.IN_PROGRESS);
    protected static final Met UNREADABLE = Met.refused(Bid.UNKNOWN);
    protected static final Answer ANSWER = new Answer(new byte[] {0, 1, -1, '\r', '\n'});
    private static final Met IN_DOUBT = Met.refused(Bid.IN_DOUBT);
    private static final Met REUSED = Met.refused(Bid.OTHER_REQUEST);
    private static final Met NO_SUCH_TOKEN = Met.refused(Bid.NO_SUCH_TOKEN);

    protected Attempts attempts() {
        return new Attempts(store());
    }

    protected static Submission key() {
        return Submission.ofKey("charge", UUID.randomUUID().toString(), "ann", Digest.of("request"));
    }

    protected static Claim attempt(Submission submission, Mode mode) {
        return new Claim(
                submission, null, UUID.randomUUID(), mode, true, LEASE, RETENTION, Duration.ZERO, TOKEN_TTL, 1234);
    }

    protected Submission token(String value, Duration life) {
        RecordId id = put(new Slot.Token(value, life.toMillis()));
        return Submission.ofToken(id.tokenType(), id.name(), "ann", Digest.of("request"));
    }

    protected Submission token() {
        return token(Submission.ANYONE, TOKEN_TTL);
    }

    protected Claim running(Submission submission) {
        Claim claim = attempt(submission, Mode.HOLD);
        assertThat(attempts().claim(claim)).isEqualTo(FIRST);
        return claim;
    }

    protected Met retry(Submission submission) {
        return attempts().claim(attempt(submission, Mode.HOLD));
    }

    private static Submission by(String caller, Submission same) {
        return new Submission(same.id(), same.type(), same.key(), caller, same.request());
    }

    @Test
    void oneOfManyRacersIsGranted() {
        for (int round = 0; round < 10; round++) {
            Submission submission = round % 2 == 0 ? key() : token();
            assertThat(Together.run(8, i -> retry(submission)))
                    .containsOnlyOnce(FIRST)
                    .containsOnly(FIRST, IN_PROGRESS);
        }
    }

    @Test
    void oneOfManyRacersTakesOver() {
        Submission key = running(key()).submission();
        advance(PAST_LEASE);
        assertThat(Together.run(8, i -> attempts().claim(attempt(key, Mode.RERUN))))
                .containsOnlyOnce(Met.granted(2))
                .containsOnly(Met.granted(2), IN_PROGRESS);
    }

    @Test
    void doneIsFinal() {
        Claim claim = running(key());
        attempts().complete(claim, ANSWER);
        assertChangesNothing(claim);
        assertThat(retry(claim.submission())).isEqualTo(Met.ended(ANSWER));
    }

    protected void assertChangesNothing(Claim claim) {
        assertThat(List.of(
                        attempts().renew(claim),
                        attempts().doubt(claim),
                        attempts().complete(claim, Answer.NONE),
                        attempts().release(claim)))
                .containsOnly(false);
        attempts().giveUp(claim, Slot.EMPTY);
    }

    @Test
    void aDifferentRequestIsRefusedInEveryStateAndNeverTakesOver() {
        Claim claim = running(key());
        Submission other = claim.submission().withRequest(Digest.of("another"));
        assertThat(retry(other)).isEqualTo(REUSED);
        advance(PAST_LEASE);
        assertThat(attempts().claim(attempt(other, Mode.RERUN))).isEqualTo(REUSED);
        assertThat(attempts().complete(claim, ANSWER)).isTrue();
        assertThat(retry(other)).isEqualTo(REUSED);
    }

    @Test
    void keysAreExactTextAndNeverSyntax() {
        String unique = UUID.randomUUID().toString();
        assertThat(Stream.of("abc", "ABC", "abc ", "{a}*'; --\r\n\0", "订单😀", "x".repeat(1000)))
                .extracting(key -> retry(Submission.ofKey("charge", unique + key, key, Digest.NONE)))
                .containsOnly(FIRST);
    }

    @ParameterizedTest(name = "text {index}")
    @ValueSource(strings = {"a\0b", "\0", "a\uD83Db", "\uDE00\uD83D", "a b?\\0", "订单😀"})
    void aRunInDoubtIsListedWithItsExactKeyAndCaller(String text) {
        for (Submission submission : List.of(
                Submission.ofKey("charge", text, "", Digest.NONE),
                Submission.ofKey("charge", "plain", text, Digest.NONE),
                by(text, token()))) {
            Claim claim = running(submission);
            assertThat(attempts().listed()).isEmpty();
            attempts().doubt(claim);
            assertThat(attempts().listed())
                    .extracting(found -> found.record().submission())
                    .containsOnly(submission);

            assertThat(attempts().resolve(claim.id(), claim.owner(), ANSWER)).isTrue();
            assertThat(retry(submission)).isEqualTo(Met.ended(ANSWER));
        }
    }

    @ParameterizedTest(name = "of a token {0}")
    @ValueSource(booleans = {true, false})
    void aClaimThatRacesItsOwnGivingUpLeavesNothing(boolean isToken) {
        for (int round = 0; round < 25; round++) {
            Claim claim = attempt(isToken ? token() : key(), Mode.HOLD);
            Slot seen = store().read(claim.id());
            attempts().claim(claim);
            Slot sent = store().read(claim.id());
            assertSwaps(claim.id(), sent, seen);

            Together.run(2, i -> {
                if (i == 0) {
                    return store().swap(claim.id(), seen, sent);
                }
                attempts().giveUp(claim, seen);
                return null;
            });

            assertThat(store().swap(claim.id(), seen, sent).isStill(sent))
                    .as("sent again")
                    .isFalse();
            assertThat(retry(claim.submission())).isEqualTo(FIRST);
        }
    }

    @Test
    void aSuccessorsRecordSurvivesWhateverTheStalledOwnerDoes() {
        Claim stalled = running(token());
        advance(PAST_LEASE);
        assertThat(retry(stalled.submission())).isEqualTo(IN_DOUBT);
        assertThat(attempts().claim(attempt(stalled.submission(), Mode.RERUN))).isEqualTo(Met.granted(2));

        assertChangesNothing(stalled);

        assertThat(retry(stalled.submission())).isEqualTo(IN_PROGRESS);
    }

    @Test
    void aRunInDoubtIsNeverTakenOver() {
        Claim claim = running(key());
        assertThat(attempts().doubt(claim)).isTrue();
        advance(PAST_LEASE);
        assertThat(attempts().claim(attempt(claim.submission(), Mode.RERUN))).isEqualTo(IN_DOUBT);
    }

    @Test
    void aTokenIsItsCallersAndAnAnonymousOneItsFirstSpenders() {
        Submission bound = token(Digest.ofCaller("ann"), TOKEN_TTL);
        assertThat(retry(by("bob", bound))).isEqualTo(NO_SUCH_TOKEN);
        attempts().release(running(bound));
        assertThat(retry(by("", bound))).isEqualTo(NO_SUCH_TOKEN);

        Submission open = token();
        attempts().release(running(open));
        attempts().complete(running(by("bob", open)), ANSWER);
        assertThat(retry(open)).isEqualTo(NO_SUCH_TOKEN);
    }

    @Test
    void aTokenThatIsPutBackKeepsALongerLife() {
        Submission token = token(Submission.ANYONE, TOKEN_TTL.multipliedBy(3));
        attempts().release(running(token));
        advance(TOKEN_TTL.multipliedBy(2));
        assertThat(retry(token)).isEqualTo(FIRST);
    }

    /** The store has gone back to before the claim, as after a failover. */
    @Test
    void completionWritesALostRecordAgainAndDeletesItsToken() {
        Submission token = token(Submission.ANYONE, RETENTION.multipliedBy(2));
        Slot unspent = store().read(token.id());
        Claim claim = running(token);
        Found granted = attempts().find(token.id());
        assertSwaps(token.id(), granted.slot(), unspent);

        Keeper keeper = new Keeper(services(), claim, granted, UnaryOperator.identity());
        keeper.end(
                        ANSWER,
                        (record, kept) -> Ownership.completed(record, kept, false, step -> true, granted.now()),
                        left -> {})
                .join();

        assertThat(retry(token)).isEqualTo(Met.ended(ANSWER));
        advance(RETENTION.plusMinutes(1));
        assertThat(retry(token)).isEqualTo(NO_SUCH_TOKEN);
    }

    /** Enough for a keeper that renews no lease. */
    private Keeper.Services services() {
        GuardEvents events = new GuardEvents((policy, submission) -> Trace.NONE);
        LateResults late = new LateResults(store().records, store().backlog, events, RETENTION);
        return new Keeper.Services(store().records, store().backlog, null, late, events, new BufferBudget(1 << 20));
    }

    @Test
    void aRenewedRunOutlivesItsFirstRetention() {
        Claim claim = running(key());
        advance(RETENTION);
        assertThat(attempts().renew(claim)).isTrue();
        assertThat(retry(claim.submission())).isEqualTo(IN_PROGRESS);
        advance(RETENTION);
        assertThat(retry(claim.submission())).isEqualTo(IN_DOUBT);
        advance(PAST_LEASE);
        assertThat(retry(claim.submission())).isEqualTo(FIRST);
    }

    @ParameterizedTest(name = "rerun {0}")
    @ValueSource(booleans = {true, false})
    void resolvingAppliesOnlyToTheAttemptSeenAndOnlyOnceItIsUnsettled(boolean rerun) {
        Answer given = rerun ? null : Answer.NONE;
        Claim paused = running(token(Digest.ofCaller("ann"), TOKEN_TTL));
        assertThat(attempts().resolve(paused.id(), paused.owner(), given)).isFalse();
        advance(PAST_LEASE);
        assertThat(attempts().listed())
                .map(Found::record)
                .map(record -> List.of(record.submission(), record.owner(), record.tries(), record.startedAt()))
                .containsOnly(List.of(paused.submission(), paused.owner(), 1, 1234L));
        assertThat(attempts().resolve(paused.id(), UUID.randomUUID(), given)).isFalse();

        assertThat(Together.run(4, i -> attempts().resolve(paused.id(), paused.owner(), given)))
                .containsOnlyOnce(true);

        // The paused owner wakes and fails.
        attempts().release(paused);
        assertThat(retry(by("bob", paused.submission()))).isEqualTo(NO_SUCH_TOKEN);
        assertThat(retry(paused.submission())).isEqualTo(rerun ? FIRST : Met.ended(Answer.NONE));
        advance(RETENTION.plus(PAST_LEASE));
        assertThat(attempts().find(paused.id()).state()).isEqualTo(RecordState.FREE);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void randomInterleavingsAgreeWithTheModel(long seed) {
        Random random = new Random(seed);
        boolean isToken = seed % 2 == 0;
        Submission base = isToken ? token() : key();
        RecordModel model = new RecordModel(isToken);
        Attempts real = attempts();
        List<Claim> claims = new ArrayList<>();
        for (int step = 0; step < 250; step++) {
            if (claims.isEmpty() || random.nextInt(3) == 0) {
                claims.add(attempt(
                        by(isToken && random.nextInt(6) == 0 ? "bob" : "ann", base)
                                .withRequest(random.nextInt(6) == 0 ? Digest.of("another") : base.request()),
                        List.of(Mode.HOLD, Mode.RERUN, Mode.SPEND).get(random.nextInt(isToken ? 3 : 2))));
            }
            // Mostly the owner or a newcomer, but also resends and stragglers.
            Claim claim = model.owner() != null && random.nextInt(3) == 0
                    ? model.owner()
                    : claims.get(Math.max(0, claims.size() - 1 - random.nextInt(3)));
            Answer answer = new Answer(claim.owner().toString().getBytes(UTF_8));
            String at = "step " + step;
            switch (random.nextInt(19)) {
                case 0, 1 -> assertThat(real.renew(claim)).as(at).isEqualTo(model.renew(claim));
                case 2 -> assertThat(real.complete(claim, answer)).as(at).isEqualTo(model.end(claim, answer));
                case 3 -> assertThat(real.doubt(claim)).as(at).isEqualTo(model.end(claim, null));
                case 4 -> assertThat(real.release(claim)).as(at).isEqualTo(model.release(claim));
                case 5 -> {
                    real.giveUp(claim, Slot.EMPTY);
                    model.giveUp(claim);
                }
                case 6, 7, 8 -> {
                    // Multiples of 7 minutes never land on an expiry, where real milliseconds would decide.
                    int minutes = model.isEnded() ? 49 : 7;
                    advance(Duration.ofMinutes(minutes));
                    if (model.advance(minutes)) {
                        assertThat(real.find(base.id()).record().token()).as(at).isNull();
                        assertSwaps(base.id(), store().read(base.id()), TOKEN);
                    }
                }
                case 9, 10 -> {
                    Answer given = random.nextInt(3) == 0 ? ANSWER : null;
                    assertThat(real.resolve(claim.id(), claim.owner(), given))
                            .as(at)
                            .isEqualTo(model.resolve(claim, given));
                }
                default -> assertThat(real.claim(claim)).as(at).isEqualTo(model.claim(claim));
            }
            Found found = real.find(base.id());
            assertThat(found.state().isListed ? found.record().tries() : 0)
                    .as(at)
                    .isEqualTo(model.listed());
        }
    }
}
