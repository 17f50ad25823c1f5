package dev.onceguard.webflux;

import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import java.io.InputStream;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Moves bytes between the server's pooled buffers and the guard's own, which nobody needs to release. */
final class Chunks {
    private Chunks() {}

    static Flux<byte[]> copies(Publisher<? extends DataBuffer> body) {
        return Flux.from(body)
                .map(buffer -> {
                    try {
                        byte[] bytes = new byte[buffer.readableByteCount()];
                        buffer.read(bytes);
                        return bytes;
                    } finally {
                        DataBufferUtils.release(buffer);
                    }
                })
                // A method reference would be bound to the superclass that declares it, which older Springs lack.
                .doOnDiscard(DataBuffer.class, buffer -> DataBufferUtils.release(buffer));
    }

    static Flux<DataBuffer> of(Buffer bytes, DataBufferFactory factory) {
        return Flux.defer(() -> Flux.fromIterable(bytes.chunks())).map(factory::wrap);
    }

    /** A small body comes as a Mono, which a server sends in one write with its headers. The length is -1 if it is not known. */
    static Publisher<DataBuffer> of(InputStream inMemory, long length, DataBufferFactory factory) {
        return length >= 0 && length <= BufferBudget.SMALL
                ? Mono.fromCallable(() -> factory.wrap(inMemory.readAllBytes()))
                : DataBufferUtils.readInputStream(() -> inMemory, factory, BufferBudget.SMALL);
    }
}
