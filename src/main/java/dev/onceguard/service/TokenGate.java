package dev.onceguard.service;

import dev.onceguard.SpentToken;
import dev.onceguard.TokenGenerator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The token pattern by hand: spend the token, do the work, and put the token back if the work fails. */
@Component
@RequiredArgsConstructor
public class TokenGate implements Gate {
    private final TokenGenerator tokenGenerator;

    @Override
    public String issue(@Nullable String businessType) {
        return tokenGenerator.generatorToken(businessType).token();
    }

    @Override
    public void pass(@Nullable String token, Runnable work) {
        SpentToken spent = tokenGenerator.checkAndDeleteToken(token);
        try {
            work.run();
        } catch (RuntimeException e) {
            tokenGenerator.resetToken(spent);
            throw e;
        }
    }
}
