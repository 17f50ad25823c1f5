package dev.onceguard.client;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpResponse;

/**
 * Reactor Netty, and Java 17's HttpURLConnection, take a 102 or a 103 for the answer, and reuse its connection. The real answer then goes to
 * whichever call uses that connection next. Nothing here can reach that connection, or tell when it is in step again. So once
 * a server's interim status has come through, no answer from that server is believed, and nothing more is sent to it.
 */
final class InterimAnswers {
    private static final String CAUSE =
            "The request factory took an interim status such as 103 for this server's answer,"
                    + " and may now give one call the answer of another. Use the request factory of the JDK's HttpClient";

    private final Set<String> outOfStep = ConcurrentHashMap.newKeySet();

    ClientHttpResponse execute(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        String server = String.valueOf(request.getURI().getRawAuthority());
        if (outOfStep.contains(server)) {
            throw new IllegalStateException(CAUSE);
        }
        ClientHttpResponse response = execution.execute(request, body);
        if (isInterim(response)) {
            outOfStep.add(server);
        }
        if (outOfStep.contains(server)) {
            response.close();
            throw new IOException(CAUSE);
        }
        return response;
    }

    private static boolean isInterim(ClientHttpResponse response) {
        try {
            return response.getStatusCode().is1xxInformational();
        } catch (IOException | RuntimeException unreadable) {
            // Whoever reads the response meets this again.
            return false;
        }
    }
}
