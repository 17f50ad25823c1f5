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

/**
 * Digests of who sent a submission. Two parties can send the same key and request, and so name one record. Its sender tells them
 * apart. A part is compared only if both sides have it, so that neither an older record nor a changed setting makes a mismatch.
 */
public record Sender(Map<Part, Long> digests) {
    public static final Sender NONE = new Sender(Map.of());

    /** Stands for a part that applies and is empty, such as no tenant header at all. It takes no room in a record. */
    private static final long EMPTY = 0;

    /** The order and the widths in bytes are stored. What a client may know and can fill as it likes has the 8 that no search can match. */
    @RequiredArgsConstructor
    public enum Part {
        APPLICATION(
                3,
                "another application",
                "Give each application its own onceguard.key-prefix, or set the same one in both if they are meant to share records"),
        TENANT(
                8,
                "another tenant or issuer",
                "Name the caller by onceguard.caller.claims=iss,sub and onceguard.caller.headers, or by a CallerResolver bean. Outside a handler, put the tenant into the key"),
        CREDENTIALS(
                6,
                "a sender with other credentials",
                "Have clients use random UUIDs as keys, or name the caller by a CallerResolver bean. For a webhook whose credentials rotate, have that return null. In a gateway, name the login's headers in the rule's credentials"),
        /** A record that was made without a session is bound to none, since its own request may have begun one. */
        SESSION(
                5,
                "another session",
                "Have clients use random UUIDs as keys, or name the caller by onceguard.caller.session=true or a CallerResolver bean"),
        HANDLER(
                3,
                "another handler, which a header has chosen",
                "Give each of those handlers a business type of its own"),
        /** A gateway's host, or the tenant for which an application has chosen its database. */
        PLACE(
                8,
                "another host or another tenant's database",
                "Put the tenant into the caller's name, as onceguard.caller.headers=Host does, or outside a handler into the key"),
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
        long digest = texts.isEmpty()
                ? EMPTY
                : Digest.of(texts.toArray(String[]::new)).high() >>> (64 - 8 * part.width);
        Map<Part, Long> all = copy();
        all.put(part, digest);
        return new Sender(all);
    }

    public Sender without(Part part) {
        Map<Part, Long> rest = copy();
        rest.remove(part);
        return new Sender(rest);
    }

    /** Adds the other's parts. */
    public Sender and(Sender other) {
        if (digests.isEmpty() || other.digests.isEmpty()) {
            return digests.isEmpty() ? other : this;
        }
        Map<Part, Long> all = copy();
        all.putAll(other.digests);
        return new Sender(all);
    }

    private Map<Part, Long> copy() {
        return digests.isEmpty() ? new EnumMap<>(Part.class) : new EnumMap<>(digests);
    }

    /** Call it on the record's sender. Returns the first part which shows that the repeat is somebody else's, or null if none does. */
    public @Nullable Part differenceFrom(Sender repeat) {
        for (Part part : Part.values()) {
            if (part != Part.ARGUMENTS
                    && differs(part, repeat)
                    && (part != Part.LOGIN || differs(Part.ARGUMENTS, repeat))) {
                return part;
            }
        }
        return null;
    }

    private boolean differs(Part part, Sender other) {
        Long own = digests.get(part);
        Long others = other.digests.get(part);
        return own != null && others != null && !own.equals(others) && !(part == Part.SESSION && own == EMPTY);
    }

    /** Which parts it has, which of those are not empty, and their digests. */
    public void write(DataOutputStream out) throws IOException {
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
                for (int i = part.width - 1; i >= 0; i--) {
                    out.writeByte((int) (digest >>> (8 * i)));
                }
            }
        }
    }

    public static Sender read(ByteBuffer in) {
        int present = in.get();
        int filled = in.get();
        Map<Part, Long> digests = new EnumMap<>(Part.class);
        for (Part part : Part.values()) {
            if ((present & part.bit()) != 0) {
                long digest = EMPTY;
                for (int i = 0; i < part.width && (filled & part.bit()) != 0; i++) {
                    digest = (digest << 8) | Byte.toUnsignedInt(in.get());
                }
                digests.put(part, digest);
            }
        }
        return new Sender(digests);
    }

    @Override
    public String toString() {
        return "Sender" + digests.keySet();
    }
}
