package dev.onceguard.record;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.Digest;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Digests of who sent a submission. Two parties can send the same key and request, and so name one record. Its sender tells them
 * apart. A part is compared only if both sides have it, so that neither an older record nor a changed setting makes a mismatch.
 */
public record Sender(Map<Part, Long> digests) {
    public static final Sender NONE = new Sender(Map.of());

    /** Stands for a part that applies and is empty, such as no tenant header at all. It takes no room in a record. */
    private static final long EMPTY = 0;

    /** The order and the widths are stored. A part that a client can fill as it likes has the 8 bytes that no search can match. */
    @RequiredArgsConstructor
    public enum Part {
        APPLICATION(4, "another application", "Give each application its own onceguard.key-prefix, or set the same one in both if they are meant to share records"),
        TENANT(8, "another tenant or issuer", "Name the caller by onceguard.caller.claims and onceguard.caller.headers, or by a CallerResolver bean"),
        CREDENTIALS(8, "other credentials or another session", "Have clients use random UUIDs as keys, or name the caller by a CallerResolver bean. For a webhook whose credentials rotate, have that return null"),
        HANDLER(4, "another handler, which a header has chosen", "Give each of those handlers a business type of its own"),
        HOST(8, "another host", "Give each host a rule with a business type of its own"),
        LOGIN(8, "another login with other arguments", "Put #caller into the key, or give the method a fingerprint"),
        /** Counts only together with the login. */
        ARGUMENTS(4, "", "");

        private final int width;
        private final String whose;
        private final String cure;

        /** What to log when a repeat differs in this part. */
        public String problemAndCure() {
            return "Its record is that of " + whose + ", so it is neither run nor replayed. " + cure + ".";
        }

        @SuppressWarnings("EnumOrdinal") // The order is stored.
        private int bit() {
            return 1 << ordinal();
        }
    }

    /** With no texts, the part applies and is empty, which differs from any other value. */
    public Sender with(Part part, List<String> texts) {
        long digest = texts.isEmpty() ? EMPTY : Digest.of(texts.toArray(String[]::new)).high() >>> (64 - 8 * part.width);
        return and(new Sender(Map.of(part, digest)));
    }

    /** Adds the other's parts. */
    public Sender and(Sender other) {
        if (digests.isEmpty() || other.digests.isEmpty()) {
            return digests.isEmpty() ? other : this;
        }
        Map<Part, Long> all = new EnumMap<>(digests);
        all.putAll(other.digests);
        return new Sender(all);
    }

    /** Returns the first part which shows that the repeat is somebody else's, or null if none does. */
    public @Nullable Part differenceFrom(Sender repeat) {
        for (Part part : Part.values()) {
            if (part != Part.ARGUMENTS && differs(part, repeat) && (part != Part.LOGIN || differs(Part.ARGUMENTS, repeat))) {
                return part;
            }
        }
        return null;
    }

    private boolean differs(Part part, Sender other) {
        Long own = digests.get(part);
        Long others = other.digests.get(part);
        return own != null && others != null && !own.equals(others);
    }

    /** Which parts it has, which of those are not empty, and their digests. */
    void write(DataOutputStream out) throws IOException {
        int present = 0;
        int filled = 0;
        for (Map.Entry<Part, Long> part : digests.entrySet()) {
            present |= part.getKey().bit();
            filled |= part.getValue() == EMPTY ? 0 : part.getKey().bit();
        }
        out.writeByte(present);
        out.writeByte(filled);
        for (Part part : Part.values()) {
            if ((filled & part.bit()) != 0) {
                long digest = requireNonNull(digests.get(part));
                if (part.width == Long.BYTES) {
                    out.writeLong(digest);
                } else {
                    out.writeInt((int) digest);
                }
            }
        }
    }

    static Sender read(ByteBuffer in) {
        int present = Byte.toUnsignedInt(in.get());
        int filled = in.get();
        Assert.isTrue(present >> Part.values().length == 0, "It has an unknown part");
        Map<Part, Long> digests = new EnumMap<>(Part.class);
        for (Part part : Part.values()) {
            if ((present & part.bit()) != 0) {
                digests.put(part, (filled & part.bit()) == 0 ? EMPTY : part.width == Long.BYTES ? in.getLong() : Integer.toUnsignedLong(in.getInt()));
            }
        }
        return new Sender(digests);
    }

    @Override
    public String toString() {
        return "Sender" + digests.keySet();
    }
}
