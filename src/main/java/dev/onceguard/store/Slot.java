package dev.onceguard.store;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.With;

/** What a store holds under one name. Times are milliseconds from now, on the store's clock. */
public sealed interface Slot {
    Slot EMPTY = new Empty();

    /** How long until it expires. */
    long life();

    /** Whether this is what was seen a while ago. Its times may have run on, and its lease may have been renewed. */
    boolean isStill(Slot seen);

    /** Whether it is whole, and is what today's code would write. */
    boolean isCurrent();

    /** Nothing, or nothing that has not expired. */
    record Empty() implements Slot {
        @Override
        public long life() {
            return 0;
        }

        @Override
        public boolean isStill(Slot seen) {
            return seen instanceof Empty;
        }

        @Override
        public boolean isCurrent() {
            return true;
        }
    }

    /** A token that is not spent, which a store keeps as plain text. */
    record Token(String value, long life) implements Slot {
        /** One that has more life left than was presumed is another, since its record must note that life. */
        @Override
        public boolean isStill(Slot seen) {
            return seen instanceof Token token && value.equals(token.value) && life <= token.life;
        }

        @Override
        public boolean isCurrent() {
            return true;
        }
    }

    /** All that a store knows of a row's state. The letters are stored. */
    @RequiredArgsConstructor
    enum Kind {
        /** A scan finds it, and its lease may be renewed. */
        RUNNING('R'),
        /** A scan finds it. */
        LISTED('U'),
        CLOSED('D'),
        /** It is closed, and has no owner and no times but its life. */
        FINAL('F');

        public final char letter;

        public static Optional<Kind> of(char letter) {
            return Stream.of(values()).filter(kind -> kind.letter == letter).findAny();
        }
    }

    /**
     * A record or a page. Its body means nothing to a store.
     *
     * @param format that of its body. Formats 2 and 3 have the same fields around it
     * @param version differs for each write, except for a renewal of the lease
     * @param age how long ago its body's clock started
     * @param pause how long after its lease it is due, or {@link #NEVER}
     * @param parts its body. They are joined only as it is sent, so a large answer that waits for the store is held once
     */
    @With
    record Row(
            int format,
            Kind kind,
            UUID owner,
            long version,
            long age,
            long lease,
            long pause,
            long life,
            List<byte[]> parts)
            implements Slot {
        public static final int FORMAT = 3;
        public static final long NEVER = -1;
        public static final UUID NOBODY = new UUID(0, 0);

        private static final int FINAL_HEAD = 10;
        private static final int HEAD = 26;

        public static Row ofFinal(long version, long life, byte[]... parts) {
            return new Row(FORMAT, Kind.FINAL, NOBODY, version, 0, 0, NEVER, life, List.of(parts));
        }

        @Override
        public boolean isStill(Slot seen) {
            return seen instanceof Row row && format == row.format && kind == row.kind && version == row.version;
        }

        @Override
        public boolean isCurrent() {
            return format == FORMAT;
        }

        public int size() {
            int size = 0;
            for (byte[] part : parts) {
                size += part.length;
            }
            return size;
        }

        public byte[] body() {
            return parts.size() == 1 ? parts.get(0) : after(ByteBuffer.allocate(size()));
        }

        public Row withBody(byte[] body) {
            return withParts(List.of(body));
        }

        @SuppressWarnings("ByteBufferBackingArray") // Each caller has allocated it.
        private byte[] after(ByteBuffer out) {
            parts.forEach(out::put);
            return out.array();
        }

        /** Whether it only extends the times of the row that was seen. */
        public boolean renews(Slot seen) {
            return kind == Kind.RUNNING && isStill(seen);
        }

        public boolean isOpen() {
            return kind == Kind.RUNNING || kind == Kind.LISTED;
        }

        public boolean isScheduled() {
            return pause != NEVER;
        }

        /** Never in the past, so that what becomes due comes after all that was due before. */
        public long dueIn() {
            return Math.max(0, lease + pause);
        }

        /** The first of its {@link #bytes}, which tell it from any other row. */
        public byte[] head() {
            byte[] head = new byte[kind == Kind.FINAL ? FINAL_HEAD : HEAD];
            putHead(ByteBuffer.wrap(head));
            return head;
        }

        private ByteBuffer putHead(ByteBuffer out) {
            out.put((byte) format).put((byte) kind.letter);
            if (kind != Kind.FINAL) {
                out.putLong(owner.getMostSignificantBits()).putLong(owner.getLeastSignificantBits());
            }
            return out.putLong(version);
        }

        /** All of it but its life, for a store that has no columns. The time is the store's. */
        public byte[] bytes(long now) {
            return after(
                    kind == Kind.FINAL
                            ? putHead(ByteBuffer.allocate(FINAL_HEAD + size()))
                            : putHead(ByteBuffer.allocate(HEAD + 4 * Long.BYTES + size()))
                                    .putLong(now)
                                    .putLong(age)
                                    .putLong(lease)
                                    .putLong(pause));
        }

        /** Undoes {@link #bytes}, given the format that the first of them says. It gives nothing if they are damaged. */
        public static Optional<Row> read(int format, ByteBuffer in, long now, long life) {
            Kind kind = in.remaining() < FINAL_HEAD - 1
                    ? null
                    : Kind.of((char) in.get()).orElse(null);
            if (kind == Kind.FINAL) {
                return Optional.of(ofFinal(in.getLong(), life, rest(in)).withFormat(format));
            }
            if (kind == null || in.remaining() < HEAD - 2 + 4 * Long.BYTES) {
                return Optional.empty();
            }
            UUID owner = new UUID(in.getLong(), in.getLong());
            long version = in.getLong();
            long since = now - in.getLong();
            return Optional.of(new Row(
                    format,
                    kind,
                    owner,
                    version,
                    in.getLong() + since,
                    in.getLong() - since,
                    in.getLong(),
                    life,
                    List.of(rest(in))));
        }

        private static byte[] rest(ByteBuffer in) {
            byte[] rest = new byte[in.remaining()];
            in.get(rest);
            return rest;
        }

        @Override
        public String toString() {
            return "Row[" + kind + ", " + size() + " bytes]";
        }
    }

    /** A record that has ended, and has more bytes than there was room for. Only a store that can do so cheaply withholds one. */
    record Withheld(int size, long life) implements Slot {
        @Override
        public boolean isStill(Slot seen) {
            return false;
        }

        @Override
        public boolean isCurrent() {
            return false;
        }
    }

    /** How a store lays out what it holds. */
    enum Layout {
        REDIS,
        SQL,
        ROWS
    }

    /**
     * Anything else, just as the store has it: it is of an earlier format, or of a later one, or damaged.
     *
     * @param columns those that are not null, in SQL, where the bytes are the column {@code answer}
     * @param now the store's time. In SQL, it is the time that the column {@code lease_end} counts from, with renewals allowed for
     */
    @SuppressWarnings("ArrayRecordComponent") // Compared by isStill.
    record Other(Layout layout, byte[] bytes, Map<String, Object> columns, long now, long life) implements Slot {
        @Override
        public boolean isStill(Slot seen) {
            return seen instanceof Other other && Arrays.equals(bytes, other.bytes) && columns.equals(other.columns);
        }

        @Override
        public boolean isCurrent() {
            return false;
        }

        @Override
        public String toString() {
            return "Other[" + layout + "]";
        }
    }
}
