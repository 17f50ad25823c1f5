package dev.onceguard.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.SpentToken;
import dev.onceguard.TokenGenerator;
import dev.onceguard.TokenResult;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Records;
import dev.onceguard.record.Submission;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Claims;
import dev.onceguard.run.Durations;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Settings;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Issues tokens, and spends them by hand. */
@RequiredArgsConstructor
final class Tokens implements TokenGenerator {
    private final TimedStore store;
    private final Records records;
    private final Backlog backlog;
    private final Claims claims;
    private final GuardEvents events;
    private final BusinessTypes types;
    private final CallerResolver callers;
    private final Settings settings;

    private long secondStart = System.nanoTime();
    private int issuedThisSecond;

    @Override
    public TokenResult generatorToken(@Nullable String businessType) {
        return generatorToken(businessType, settings.tokenTtl());
    }

    @Override
    public TokenResult generatorToken(@Nullable String businessType, Duration timeToLive) {
        Durations.checked("timeToLive", timeToLive);
        return counting(businessType, () -> issue(businessType, timeToLive));
    }

    private TokenResult issue(@Nullable String businessType, Duration timeToLive) {
        if (businessType == null || !types.contains(businessType)) {
            throw new IdempotencyException(RefusalCode.BUSINESS_TYPE_UNKNOWN);
        }
        if (!withinRate()) {
            throw new IdempotencyException(RefusalCode.TOO_MANY_TOKENS);
        }
        Slot issued = new Slot.Token(Submission.tokenValue(caller()), timeToLive.toMillis());
        String token = random(businessType);
        try {
            Stages.await(store.serve(target -> target.swap(new RecordId(token), Slot.EMPTY, issued, 0)));
        } catch (StoreException e) {
            throw new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
        }
        return new TokenResult(token);
    }

    @Override
    public SpentToken checkAndDeleteToken(@Nullable String token) {
        return checkAndDeleteToken(
                token, counting(null, () -> RecordId.ofToken(token).tokenType()));
    }

    @Override
    public SpentToken checkAndDeleteToken(@Nullable String token, String businessType) {
        return counting(requireNonNull(businessType, "businessType"), () -> {
            Submission submission = Submission.ofToken(businessType, token, caller(), Digest.NONE);
            Claim claim = claims.withoutRun(submission, settings.retention(), true);
            Decision decision = Decision.of(claim, Stages.await(claims.bid(claim, true, Edit.SMALL_ANSWER)));
            if (decision.bid() != Bid.GRANTED) {
                throw decision.refusal(claim.submission());
            }
            events.count(tag(businessType), "executed");
            return new SpentToken(submission.key(), claim.owner());
        });
    }

    private <T> T counting(@Nullable String type, Supplier<T> step) {
        try {
            return step.get();
        } catch (IdempotencyException e) {
            throw events.refused(tag(type), e);
        }
    }

    /** Here the type may be a client's own text. */
    private String tag(@Nullable String type) {
        return type != null && types.contains(type) ? type : "unknown";
    }

    @Override
    public void resetToken(SpentToken spent) {
        RecordId id = RecordId.ofToken(spent.token());
        UUID owner = requireNonNull(spent.spendId(), "spendId");
        Stages.await(backlog.send(
                id, () -> records.change(Edit.of(id), found -> Ownership.putBack(found.record(), owner, found.now()))));
    }

    static String random(String businessType) {
        return businessType + ":" + UUID.randomUUID().toString().replace("-", "");
    }

    private String caller() {
        return requireNonNullElse(callers.currentCaller(), "");
    }

    private synchronized boolean withinRate() {
        long now = System.nanoTime();
        if (now - secondStart >= SECONDS.toNanos(1)) {
            secondStart = now;
            issuedThisSecond = 0;
        }
        return ++issuedThisSecond <= settings.tokensPerSecond();
    }
}
