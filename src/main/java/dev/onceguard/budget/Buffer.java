package dev.onceguard.budget;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Answer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import lombok.RequiredArgsConstructor;

/** Bytes in memory that count against the budget. It grows by small chunks, so it is never copied and holds little more than it was given. */
@RequiredArgsConstructor
@SuppressWarnings("ByteBufferBackingArray") // Every chunk comes from ByteBuffer.allocate.
public final class Buffer extends OutputStream {
    static final int LARGEST_CHUNK = 64 * 1024;
    private static final int SMALLEST_CHUNK = 256;

    private final List<ByteBuffer> chunks = new ArrayList<>(2);
    private final BufferBudget.Account account;
    private final int limit;
    private int size;
    private int capacity;
    /** The chunk that the next byte goes to. */
    private int current;

    /** The bytes are past the limit, or the budget has no room for them. */
    public static final class Full extends IOException {
        private static final long serialVersionUID = 1L;

        private Full() {
            super("There is no room for these bytes");
        }
    }

    public int limit() {
        return limit;
    }

    public int size() {
        return size;
    }

    /** Waits briefly until this many more bytes have room, and otherwise throws a refusal. */
    public void awaitRoom(int length) {
        if (length > limit - size) {
            throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
        }
        int more = growthFor(length);
        if (charge(more) > 0) {
            account.take(charge(more));
        }
        grow(more);
    }

    public boolean append(byte[] bytes) {
        return append(bytes, 0, bytes.length);
    }

    /** Adds all of the bytes, or none if they are past the limit or the budget has no room now. */
    public boolean append(byte[] bytes, int offset, int length) {
        int more = growthFor(length);
        if (length > limit - size || (charge(more) > 0 && !account.tryTake(charge(more)))) {
            return false;
        }
        grow(more);
        for (int done = 0; done < length; ) {
            ByteBuffer chunk = chunks.get(current);
            int count = Math.min(length - done, chunk.remaining());
            chunk.put(bytes, offset + done, count);
            done += count;
            current += chunk.hasRemaining() ? 0 : 1;
        }
        size += length;
        return true;
    }

    private int growthFor(int length) {
        int missing = length - (capacity - size);
        int doubling = Math.min(Math.max(capacity, SMALLEST_CHUNK), LARGEST_CHUNK);
        // A small buffer stays within what is not counted.
        return missing <= 0
                ? 0
                : Math.max(
                        missing,
                        capacity < BufferBudget.SMALL ? Math.min(doubling, BufferBudget.SMALL - capacity) : doubling);
    }

    private long charge(int more) {
        return counted((long) capacity + more) - counted(capacity);
    }

    private static long counted(long bytes) {
        return Math.max(0, bytes - BufferBudget.SMALL);
    }

    private void grow(int more) {
        for (int left = more; left > 0; left -= LARGEST_CHUNK) {
            chunks.add(ByteBuffer.allocate(Math.min(left, LARGEST_CHUNK)));
            capacity += Math.min(left, LARGEST_CHUNK);
        }
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (!append(bytes, offset, length)) {
            throw new Full();
        }
    }

    @Override
    public void write(int oneByte) throws IOException {
        write(new byte[] {(byte) oneByte}, 0, 1);
    }

    /** Each stream starts at the first byte. */
    public InputStream input() {
        List<InputStream> parts = new ArrayList<>(chunks.size());
        chunks.forEach(chunk -> parts.add(new ByteArrayInputStream(chunk.array(), 0, chunk.position())));
        return parts.size() == 1 ? parts.get(0) : new SequenceInputStream(Collections.enumeration(parts));
    }

    /** Views of the bytes, in their order. */
    public List<ByteBuffer> chunks() {
        return chunks.stream()
                .filter(chunk -> chunk.position() > 0)
                .map(chunk -> ByteBuffer.wrap(chunk.array(), 0, chunk.position()))
                .toList();
    }

    public void writeTo(OutputStream out) throws IOException {
        for (ByteBuffer chunk : chunks) {
            out.write(chunk.array(), 0, chunk.position());
        }
    }

    /** An answer of the head, then these bytes. */
    public Answer toAnswer(byte[] head) {
        ByteBuffer whole = ByteBuffer.allocate(head.length + size).put(head);
        chunks.forEach(chunk -> whole.put(chunk.array(), 0, chunk.position()));
        return new Answer(whole.array());
    }

    public void clear() {
        account.giveBack(counted(capacity));
        chunks.clear();
        size = 0;
        capacity = 0;
        current = 0;
    }
}
