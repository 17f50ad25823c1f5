package dev.onceguard.record.legacy;

import dev.onceguard.record.Bytes;
import dev.onceguard.record.EarlierFormats;
import dev.onceguard.record.Found;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.RecordFormat;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Reads formats 1 and 2, which this package's README lists, as the records that they stand for. */
public final class Legacy implements EarlierFormats {
    private final FormatOne one;
    private final FormatTwo two;

    public Legacy(Keyring keys) {
        this.one = new FormatOne(keys);
        this.two = new FormatTwo(keys);
    }

    @Override
    public Found record(RecordId id, Slot slot) {
        Found found = Bytes.unlessDamaged(() -> {
            Slot inner = unwrapped(slot);
            if (inner instanceof Slot.Row row) {
                return Found.of(id, slot, two.record(id, row), row.age());
            }
            return Found.of(
                    id,
                    slot,
                    inner instanceof Slot.Other other
                            ? one.record(id, other)
                            : Found.vacant(id, inner).record(),
                    0);
        });
        return found != null
                ? found
                : Found.of(id, slot, RecordFormat.unreadable(id, slot).build(), 0);
    }

    @Override
    public byte @Nullable [] page(UUID page, Slot slot) {
        return Bytes.unlessDamaged(() -> unwrapped(slot) instanceof Slot.Row row ? two.page(page, row) : null);
    }

    /** A {@code RecordStore}'s data begins with bars and an expiry of its own. What is left of format 1 begins with its state. */
    private static Slot unwrapped(Slot slot) {
        if (!(slot instanceof Slot.Other other) || other.layout() != Slot.Layout.ROWS) {
            return slot;
        }
        ByteBuffer in = ByteBuffer.wrap(other.bytes());
        Assert.isTrue(in.get() == 1, "It is of another format");
        Bytes.take(in, 24 * in.get());
        long life = in.getLong() - other.now();
        int start = in.position();
        return switch (life <= 0 ? '-' : (char) in.get()) {
            case '-' -> Slot.EMPTY;
            case 'T' -> new Slot.Token(Bytes.text(in), life);
            case 'V' -> Slot.Row.read(2, in, other.now(), life).orElseThrow(IllegalArgumentException::new);
            default -> new Slot.Other(Slot.Layout.ROWS, Bytes.rest(in.position(start)), Map.of(), other.now(), life);
        };
    }
}
