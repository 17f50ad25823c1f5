package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, which the guard and the application both read. What the application reads first, as a filter inside
 * ours may, is noted as it passes. What the guard reads first is kept for the application.
 */
final class KeptBody extends ServletInputStream {
    final ServletInputStream source;
    private final Buffer bytes;

    /** Whether someone outside our filter had read to the end. */
    final boolean wasFinished;

    private boolean noting = true;
    private boolean complete = true;
    private long position;

    /** Null until the guard has read ahead. */
    private @Nullable InputStream ahead;

    KeptBody(ServletInputStream source, Buffer bytes) {
        this.source = source;
        this.bytes = bytes;
        this.wasFinished = source.isFinished();
    }

    /** Returns the whole body. It takes memory only as the bytes arrive, so an upload that stalls holds no more than it has sent. */
    Buffer readAhead(long declaredLength) throws IOException {
        if (ahead != null) {
            return bytes;
        }
        if (!complete) {
            throw position > bytes.limit()
                    ? new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE)
                    : BufferBudget.noRoom();
        }
        // A filter may have decrypted the body to another length, so the declared one only sizes this array.
        byte[] chunk = new byte[declaredLength >= 0 && declaredLength < 8192 ? (int) declaredLength + 64 : 8192];
        try {
            for (int count; (count = source.read(chunk)) >= 0; ) {
                bytes.awaitRoom(count);
                bytes.write(chunk, 0, count);
            }
        } catch (IdempotencyException refusal) {
            stopNoting();
            if (refusal.retryable()) {
                // A client that is still sending would see its connection reset, and never the advice to retry.
                source.skip(bytes.limit());
            }
            throw refusal;
        }
        ahead = bytes.input();
        ahead.skipNBytes(position);
        return bytes;
    }

    boolean isReadAhead() {
        return ahead != null;
    }

    /** The guard will not ask for the body, unless it already has. */
    void stopNoting() {
        if (ahead == null) {
            noting = false;
            complete = false;
            bytes.clear();
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    /** From memory it fills the array as far as it can, since some handlers count on one read for a body that has arrived. */
    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        int count = ahead == null ? source.read(into, offset, length) : ahead.readNBytes(into, offset, length);
        if (count <= 0) {
            return ahead != null && length > 0 ? -1 : count;
        }
        position += count;
        if (ahead == null && noting && !bytes.append(into, offset, count)) {
            stopNoting();
        }
        return count;
    }

    @Override
    public int available() throws IOException {
        return ahead == null ? source.available() : (int) (bytes.size() - position);
    }

    @Override
    public boolean isFinished() {
        return ahead == null ? source.isFinished() : position == bytes.size();
    }

    @Override
    public boolean isReady() {
        return ahead != null || source.isReady();
    }

    @Override
    public void setReadListener(ReadListener listener) {
        throw new UnsupportedOperationException("An @Idempotent handler cannot read without blocking");
    }
}
