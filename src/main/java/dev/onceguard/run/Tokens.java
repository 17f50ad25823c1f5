package dev.onceguard.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.SpentToken;
import dev.onceguard.TokenGenerator;
import dev.onceguard.TokenResult;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Issues tokens, and spends them by hand. */
@RequiredArgsConstructor
public final class Tokens implements TokenGenerator {
    private final Guard guard;
    private final StoreClient store;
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
        String caller = caller();
        String token = random(businessType);
        if (!Stages.await(store.issue(
                new RecordId(token), caller.isEmpty() ? Store.ANYONE : Digest.ofCaller(caller), timeToLive))) {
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
            SpentToken spent = new SpentToken(submission.key(), guard.spend(submission));
            events.count(tag(businessType), "executed");
            return spent;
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
        Stages.await(store.release(RecordId.ofToken(spent.token()), requireNonNull(spent.spendId(), "spendId")));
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
