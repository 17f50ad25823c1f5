package dev.onceguard.http;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.Buffer;
import dev.onceguard.store.Answer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** A handler's response without its body, and the stored form of both. */
public record StoredResponse(int status, Kind kind, List<Map.Entry<String, String>> headers) {
    /** How the response was made. The letters are stored. */
    @RequiredArgsConstructor
    public enum Kind {
        WRITTEN('H'),
        /** By {@code sendRedirect}, which lets the container complete the location. */
        REDIRECT('R'),
        /** By {@code sendError}, whose page the container renders after the guard has left. The body is only its message. */
        ERROR_PAGE('E');

        private final char letter;

        static @Nullable Kind of(byte letter) {
            for (Kind kind : values()) {
                if (kind.letter == letter) {
                    return kind;
                }
            }
            return null;
        }
    }

    /**
     * A stored response and its body.
     *
     * @param length -1 if it is not known
     */
    public record Replay(StoredResponse head, InputStream body, long length) {
        /** Throws {@code duplicate} if the bytes are no whole response. */
        public static Replay of(ByteArrayInputStream stored) {
            StoredResponse head = readFrom(stored);
            if (head == null) {
                throw new IdempotencyException(RefusalCode.DUPLICATE);
            }
            return new Replay(head, stored, stored.available());
        }
    }

    /** Cookies, and headers that belong to one request or one connection. The content type is stored on its own. */
    private static final Pattern NOT_STORED = Pattern.compile(
            "set-cookie2?|content-(length|type)|transfer-encoding|trailer|connection|keep-alive|date|access-control-.*"
                    + "|trace(parent|state|response)|b3|x-b3-.*|x-(request|trace|correlation)-id|server-timing|idempotent-outcome",
            Pattern.CASE_INSENSITIVE);

    /** Texts that are stored as their position here, so the list is a stored format: only append to it. */
    private static final List<String> COMMON = List.of("Content-Type", "application/json", "Location");

    private static final int END = -2;

    /** Whether a replay repeats this header. The commonest two are decided without the pattern, which is slow. */
    public static boolean keepsHeader(String name) {
        return name.equals(HttpHeaders.LOCATION)
                || (!name.equals(HttpHeaders.CONTENT_TYPE)
                        && !NOT_STORED.matcher(name).matches());
    }

    /** A range, and "not modified", answer headers that are no part of the fingerprint. A repeat may ask for the whole. */
    private static boolean isWhole(int status) {
        return status != 206 && status != 304;
    }

    /** The answer for an error page that has no message. */
    public static Answer errorPage(int status) {
        return new StoredResponse(status, Kind.ERROR_PAGE, List.of()).toAnswer(Answer::new);
    }

    /** For a small body that is in memory already. */
    public static Answer written(int status, List<Map.Entry<String, String>> headers, byte[] body) {
        return new StoredResponse(status, Kind.WRITTEN, headers)
                .toAnswer(head -> new Answer(ByteBuffer.allocate(head.length + body.length)
                        .put(head)
                        .put(body)
                        .array()));
    }

    /** Returns no answer for a response that cannot be stored. */
    public Answer toAnswer(Buffer body) {
        return toAnswer(body::toAnswer);
    }

    private Answer toAnswer(Function<byte[], Answer> withBody) {
        if (!isWhole(status)) {
            return Answer.NONE;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(64);
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(kind.letter);
            out.writeShort(status);
            for (Map.Entry<String, String> header : headers) {
                write(out, header.getKey());
                write(out, header.getValue());
            }
            out.writeByte(END);

        } catch (IOException headerTooLong) {
            return Answer.NONE;
        }
        return withBody.apply(bytes.toByteArray());
    }

    /** Returns null if the answer is no whole response, or cannot be read. */
    public static @Nullable StoredResponse headOf(Answer answer) {
        return readFrom(new ByteArrayInputStream(answer.bytes()));
    }

    /** Reads an answer up to its body, which is left in the stream. */
    private static @Nullable StoredResponse readFrom(ByteArrayInputStream answer) {
        DataInputStream in = new DataInputStream(answer);
        try {
            Kind kind = Kind.of(in.readByte());
            if (kind == null) {
                return null;
            }
            int status = in.readShort();
            List<Map.Entry<String, String>> headers = new ArrayList<>();
            for (int next; (next = in.readByte()) != END; ) {
                headers.add(Map.entry(read(in, next), read(in, in.readByte())));
            }
            return isWhole(status) ? new StoredResponse(status, kind, headers) : null;
        } catch (IOException | IndexOutOfBoundsException e) {
            return null;
        }
    }

    private static void write(DataOutputStream out, String text) throws IOException {
        out.writeByte(COMMON.indexOf(text));
        if (!COMMON.contains(text)) {
            out.writeUTF(text);
        }
    }

    private static String read(DataInputStream in, int position) throws IOException {
        return position == -1 ? in.readUTF() : COMMON.get(position);
    }
}
