package dev.onceguard.webflux;

import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StoredResponse;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** A stored response and its body. */
public record Replay(StoredResponse head, InputStream body, long length) {
    public static Replay of(ByteArrayInputStream stored) {
        StoredResponse head = StoredResponse.readFrom(stored);
        if (head == null) {
            throw new IdempotencyException(RefusalCode.DUPLICATE);
        }
        return new Replay(head, stored, stored.available());
    }

    Mono<Void> writeTo(ServerHttpResponse out) {
        head.headers().forEach(header -> PortableHeaders.remove(out.getHeaders(), header.getKey()));
        head.headers().forEach(header -> out.getHeaders().add(header.getKey(), header.getValue()));
        OutcomeHeaders.of(out.getHeaders()).markAsReplay();
        if (head.kind() == StoredResponse.Kind.ERROR_PAGE) {
            return Mono.error(new ResponseStatusException(HttpStatusCode.valueOf(head.status())));
        }
        out.setRawStatusCode(head.status());
        if (length == 0) {
            return Mono.empty();
        }
        if (length > 0) {
            out.getHeaders().setContentLength(length);
        }
        return out.writeWith(Chunks.of(body, length, out.bufferFactory()));
    }
}
