package dev.onceguard.service.lab;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.TokenGenerator;
import java.time.Duration;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Token text for the rival strategies. They store it apart from real tokens, so they can never spend one. */
@RequiredArgsConstructor
final class LabTokens {
    static final Duration LIFE = Duration.ofMinutes(5);

    private final TokenGenerator generator;

    /** A real token that expires at once, so the product checks the type and the rate. */
    String create(@Nullable String businessType) {
        return generator.generatorToken(businessType, Duration.ofMillis(1)).token();
    }

    static String checked(@Nullable String token) {
        if (token == null || !token.matches("[\\w.-]{1,64}:[0-9a-f]{32}")) {
            throw new IdempotencyException(token == null ? RefusalCode.KEY_MISSING : RefusalCode.KEY_INVALID);
        }
        return token;
    }

    static void work(boolean won, Runnable work, Runnable undo) {
        if (!won) {
            throw new IdempotencyException(RefusalCode.DUPLICATE);
        }
        try {
            work.run();
        } catch (RuntimeException e) {
            undo.run();
            throw e;
        }
    }
}
