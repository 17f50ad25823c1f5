package dev.onceguard.method.finishing;

import dev.onceguard.method.CallSenders;
import dev.onceguard.record.Bytes;
import dev.onceguard.record.Sender;
import java.nio.ByteBuffer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Has the guarded calls within a try in the background refused whatever its request would have been refused. */
@RequiredArgsConstructor
public final class CarriedSender implements Carried {
    private final CallSenders senders;

    @Override
    public String name() {
        return "#sender";
    }

    @Override
    public byte[] take() {
        return Bytes.of(senders.current(true)::write);
    }

    @Override
    public Runnable give(byte @Nullable [] taken) {
        return CallSenders.hand(taken == null ? Sender.NONE : Sender.read(ByteBuffer.wrap(taken)));
    }
}
