package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.onceguard.testing.Job;
import dev.onceguard.testing.Server;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A connection on which a test writes HTTP by hand, for what a proper client would not send. */
final class Wire implements AutoCloseable {
    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");

    private final Socket socket;

    Wire(Server server) throws IOException {
        this(new Socket(InetAddress.getLoopbackAddress(), server.port()));
        socket.setSoLinger(true, 0);
    }

    Wire(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(30_000);
    }

    /** Sends the head of a request that has the job's id as its key. */
    Wire post(String path, Job job, String... headers) throws IOException {
        return write("POST " + path + " HTTP/1.1\r\nHost: shop.test\r\nJob: " + job.id + "\r\nIdempotency-Key: "
                + job.id + "\r\n" + String.join("\r\n", headers) + "\r\n\r\n");
    }

    /** Each character is one byte. */
    Wire write(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        return this;
    }

    /** Gives fewer bytes only at the end of the stream. */
    String read(int bytes) throws IOException {
        return new String(socket.getInputStream().readNBytes(bytes), ISO_8859_1);
    }

    /** Reads the body that the head announces. The trailers of one in chunks come behind it. */
    String readBody(String head) throws IOException {
        Matcher length = LENGTH.matcher(head);
        if (!head.toLowerCase(Locale.ROOT).contains("transfer-encoding: chunked")) {
            return read(
                    length.find()
                            ? Integer.parseInt(length.group(1))
                            : head.startsWith("HTTP") ? Integer.MAX_VALUE : 0);
        }
        StringBuilder body = new StringBuilder();
        for (int size = chunkSize(); size > 0; size = chunkSize()) {
            body.append(read(size));
            readLine();
        }
        for (String trailer = readLine(); !trailer.isEmpty(); trailer = readLine()) {
            body.append('\n').append(trailer);
        }
        return body.toString();
    }

    /** The same, but it throws if the body is cut short. */
    String readWholeBody(String head) throws IOException {
        String body = readBody(head);
        Matcher length = LENGTH.matcher(head);
        if (head.isEmpty() || (length.find() && body.length() < Integer.parseInt(length.group(1)))) {
            throw new EOFException();
        }
        return body;
    }

    private int chunkSize() throws IOException {
        String line = readLine();
        if (line.isEmpty()) {
            throw new EOFException();
        }
        return Integer.parseInt(line, 16);
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (String next = read(1); !next.isEmpty() && !next.equals("\n"); next = read(1)) {
            line.append(next);
        }
        return line.toString().strip();
    }

    /** Reads up to the empty line, or to the end of the stream. */
    String readHead() throws IOException {
        InputStream in = socket.getInputStream();
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                break;
            }
            head.append((char) next);
        }
        return head.toString();
    }

    /** Resets the connection, as a client that crashes does. */
    @Override
    public void close() throws IOException {
        socket.close();
    }
}
