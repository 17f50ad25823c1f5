package dev.onceguard.service.lab;

import dev.onceguard.service.TokenGate;
import java.util.List;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The product itself. */
@RequiredArgsConstructor
final class LuaStrategy implements Strategy {

    private final TokenGate gate;

    private final StringRedisTemplate redis;
    private final String prefix;

    @Override
    public String issue(@Nullable String businessType) {
        return gate.issue(businessType);
    }

    @Override
    public void pass(@Nullable String token, Runnable work) {
        gate.pass(token, work);
    }

    /** The API has no way to delete a record, so this uses the names in docs/formats.md. */
    @Override
    public void forget(List<String> tokens) {
        redis.delete(tokens.stream()
                .flatMap(token -> Stream.of(prefix + token, prefix + "{" + prefix + token + "}"))
                .toList());
    }
}
