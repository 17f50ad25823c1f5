package dev.onceguard.record;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Pieces that the stored formats share. A reader throws one of the exceptions that {@link #unlessDamaged} catches. */
@SuppressWarnings("EnumOrdinal") // Each enum says that its order is stored, and samples hold it to that.
public final class Bytes {
    public interface Writer {
        void write(DataOutputStream out) throws IOException;
    }

    private Bytes() {}

    @SneakyThrows(IOException.class)
    public static byte[] of(Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
        writer.write(new DataOutputStream(bytes));
        return bytes.toByteArray();
    }

    /** Returns null if the bytes are not as a writer left them. */
    public static <T> @Nullable T unlessDamaged(Supplier<@Nullable T> reader) {
        try {
            return reader.get();
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            return null;
        }
    }

    public static void requireEnd(ByteBuffer in) {
        Assert.isTrue(!in.hasRemaining(), "It is damaged");
    }

    /** The length may come from a damaged record, so it is checked before anything is allocated. */
    public static byte[] take(ByteBuffer in, int length) {
        if (length < 0 || length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    public static byte[] rest(ByteBuffer in) {
        return take(in, in.remaining());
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

    static void write(DataOutputStream out, UUID id) throws IOException {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    static void write(DataOutputStream out, Enum<?> constant) throws IOException {
        out.writeByte(constant.ordinal());
    }

    public static <T> T constant(ByteBuffer in, T[] all) {
        int index = Byte.toUnsignedInt(in.get());
        Assert.isTrue(index < all.length, "It has an unknown state");
        return all[index];
    }

    static void write(DataOutputStream out, Set<? extends Enum<?>> marks) throws IOException {
        int bits = 0;
        for (Enum<?> mark : marks) {
            bits |= 1 << mark.ordinal();
        }
        out.writeShort(bits);
    }

    /** A mark that a later release has added may change what is safe, so it makes the record unreadable. */
    public static <T extends Enum<T>> Set<T> marks(ByteBuffer in, T[] all) {
        int bits = in.getChar();
        Assert.isTrue(bits >> all.length == 0, "It has an unknown mark");
        return Stream.of(all).filter(mark -> (bits >> mark.ordinal() & 1) == 1).collect(Collectors.toUnmodifiableSet());
    }
}
