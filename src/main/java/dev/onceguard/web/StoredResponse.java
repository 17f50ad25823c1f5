package dev.onceguard.web;

import dev.onceguard.store.Answer;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A handler's response, and its stored form.
 *
 * @param redirect whether it was made by {@code sendRedirect}, which lets the container complete the location
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record StoredResponse(int status, boolean redirect, List<Map.Entry<String, String>> headers, byte[] body) {
    /** Texts that are stored as their position here, so the list is a stored format: only append to it. */
    private static final List<String> COMMON = List.of("Content-Type", "application/json", "Location");

    private static final int END = -2;

    /** Returns no answer for a response that cannot be stored. */
    Answer toAnswer() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(body.length + 64);
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(redirect ? 'R' : 'H');
            out.writeShort(status);
            for (Map.Entry<String, String> header : headers) {
                write(out, header.getKey());
                write(out, header.getValue());
            }
            out.writeByte(END);
            out.write(body);
        } catch (IOException headerTooLong) {
            return Answer.NONE;
        }
        return new Answer(bytes.toByteArray());
    }

    /** Returns null for an answer that is no response, or cannot be read. */
    static @Nullable StoredResponse from(Answer answer) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(answer.bytes()))) {
            byte kind = in.readByte();
            if (kind != 'H' && kind != 'R') {
                return null;
            }
            int status = in.readShort();
            List<Map.Entry<String, String>> headers = new ArrayList<>();
            for (int next; (next = in.readByte()) != END; ) {
                headers.add(Map.entry(read(in, next), read(in, in.readByte())));
            }
            return new StoredResponse(status, kind == 'R', headers, in.readNBytes(in.available()));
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

    void replayTo(HttpServletResponse response) throws IOException {
        response.setStatus(status);
        response.setHeader("Idempotent-Replayed", "true");
        String previous = "";
        for (Map.Entry<String, String> header : headers) {
            if (header.getKey().equals(HttpHeaders.CONTENT_TYPE)) {
                response.setContentType(header.getValue());
            } else if (header.getKey().equals(previous)) {
                response.addHeader(previous, header.getValue());
            } else {
                previous = header.getKey();
                response.setHeader(previous, header.getValue());
            }
        }
        if (redirect) {
            response.sendRedirect(response.getHeader(HttpHeaders.LOCATION));
        } else if (body.length > 0) {
            response.getOutputStream().write(body);
        }
    }
}
