package dev.onceguard.store;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.UUID;

/** Pieces that the binary formats share. */
public final class Bytes {
    private Bytes() {}

    public static byte[] of(UUID owner) {
        return ByteBuffer.allocate(16)
                .putLong(owner.getMostSignificantBits())
                .putLong(owner.getLeastSignificantBits())
                .array();
    }

    /** The length may come from a damaged record, so it is checked before anything is allocated. */
    public static byte[] take(ByteBuffer record, int length) {
        if (length < 0 || length > record.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        record.get(bytes);
        return bytes;
    }

    /** Its length in bytes and its UTF-16 units, which keep any key exactly. */
    public static void writeTexts(DataOutputStream out, String... texts) throws IOException {
        for (String text : texts) {
            ByteBuffer units = ByteBuffer.allocate(Integer.BYTES + 2 * text.length());
            units.putInt(2 * text.length()).asCharBuffer().put(text);
            out.write(units.array());
        }
    }

    public static String text(ByteBuffer in) {
        return ByteBuffer.wrap(take(in, in.getInt())).asCharBuffer().toString();
    }

    public static UUID uuid(ByteBuffer in) {
        return new UUID(in.getLong(), in.getLong());
    }

    /** The time is the store's. */
    public static byte[] of(Slot.Versioned slot, long now) {
        return ByteBuffer.allocate(57 + slot.body().bytes().length)
                .put((byte) slot.state().letter())
                .put(of(slot.owner()))
                .putLong(slot.version())
                .putLong(now)
                .putLong(slot.age())
                .putLong(slot.lease())
                .putLong(slot.pause())
                .put(slot.body().bytes())
                .array();
    }

    /** It takes the rest of the buffer. */
    public static Slot.Versioned versioned(ByteBuffer in, long now, long life) {
        RecordState state = RecordState.of((char) in.get());
        UUID owner = uuid(in);
        long version = in.getLong();
        long since = now - in.getLong();
        return new Slot.Versioned(
                state,
                owner,
                version,
                in.getLong() + since,
                in.getLong() - since,
                in.getLong(),
                life,
                new Answer(take(in, in.remaining())));
    }
}
