package dev.onceguard.web;

import dev.onceguard.budget.Buffer;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.function.BooleanSupplier;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StreamUtils;

/** The body of a response that is held back. It is in memory for as long as it is small enough to be stored. */
final class HeldBody extends ServletOutputStream {
    private final BufferingResponseWrapper response;
    private final Buffer memory;
    /** Asked when the memory is full. True lets the body flow to the client, and false holds it in a temporary file. */
    private BooleanSupplier mayFlow;

    private @Nullable FileChannel file;
    private boolean flowing;

    private boolean closed;

    HeldBody(BufferingResponseWrapper response, Buffer memory, BooleanSupplier mayFlow) {
        this.response = response;
        this.memory = memory;
        this.mayFlow = mayFlow;
    }

    void askWhenFull(BooleanSupplier question) {
        mayFlow = question;
    }

    /** As in the container, what is written after this is dropped. */
    @Override
    public void close() {
        closed = true;
    }

    boolean isHeld() {
        return !flowing;
    }

    /** Null unless all of the body is in memory. */
    @Nullable
    Buffer whole() {
        return flowing || file != null ? null : memory;
    }

    @Override
    public void write(int oneByte) throws IOException {
        write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (closed || response.isMuted() || (whole() != null && memory.append(bytes, offset, length))) {
            return;
        }
        if (whole() != null) {
            leaveMemory();
        }
        if (file == null) {
            response.getResponse().getOutputStream().write(bytes, offset, length);
        } else {
            // In pieces, since a channel copies each write to a native buffer that its thread then keeps.
            StreamUtils.copy(
                    new BufferedInputStream(new ByteArrayInputStream(bytes, offset, length)),
                    Channels.newOutputStream(file));
        }
    }

    private void leaveMemory() throws IOException {
        if (mayFlow.getAsBoolean()) {
            flow();
        } else {
            file = FileChannel.open(
                    Files.createTempFile("onceguard", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            memory.writeTo(Channels.newOutputStream(file));
            memory.clear();
        }
    }

    /** Sends what is held, and all that follows as it comes. */
    void flow() throws IOException {
        flowing = true;
        if (file != null) {
            Channels.newInputStream(file.position(0))
                    .transferTo(response.getResponse().getOutputStream());
        } else if (memory.size() > 0) {
            memory.writeTo(response.getResponse().getOutputStream());
        }
        discard();
    }

    @SneakyThrows(IOException.class)
    void discard() {
        closed = false;
        memory.clear();
        if (file != null) {
            file.close();
            file = null;
        }
    }

    @Override
    public boolean isReady() {
        return true;
    }

    @Override
    public void setWriteListener(WriteListener listener) {
        throw new UnsupportedOperationException("An @Idempotent handler cannot write without blocking");
    }
}
