package dev.onceguard.method.json;

import dev.onceguard.store.Digest;
import java.io.IOException;
import java.util.List;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;

/** One of the two Jacksons, for the tests of other packages. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class AnyJackson {
    public static final List<AnyJackson> BOTH =
            List.of(new AnyJackson(new Jackson3Mapping()), new AnyJackson(new OldJacksonMapping()));

    private final JsonMapping mapping;

    public Digest digest(Object value) throws IOException {
        return mapping.digest(value);
    }

    public byte[] write(Object value) throws IOException {
        return mapping.write(value);
    }
}
