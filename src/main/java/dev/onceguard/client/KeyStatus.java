package dev.onceguard.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Operations.Cancellation;
import dev.onceguard.Operations.State;
import dev.onceguard.Operations.Status;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientResponseException;

/**
 * Asks a server what became of a key, and cancels it: the next step after an {@link OutcomeUnknownException}. Each call is
 * one request, which is safe to repeat. Any answer that gives no state is thrown as a {@code RestClientException}.
 */
public final class KeyStatus {
    private final RestClient client;
    private final String url;

    /**
     * Creates one for a server that has set {@code onceguard.status-path}.
     *
     * @param client must name the same caller as the request did
     * @param url that path, as a whole URL unless the client has a base URL
     */
    public KeyStatus(RestClient client, String url) {
        this.client = requireNonNull(client, "client");
        this.url = url.replaceFirst("/$", "");
    }

    /** Returns nothing if the key has no record. That promises nothing, since its request may still be on its way. */
    public Optional<Status> ask(String businessType, String key) {
        ReadResponse answer = send(HttpMethod.GET, businessType, key);
        if ("key_unknown".equals(answer.member("code"))) {
            return Optional.empty();
        }
        State state = state(answer);
        String status = answer.member("status");
        return Optional.of(
                new Status(state, status == null ? null : Integer.valueOf(status), answer.member("location")));
    }

    /** Cancels the key if it can. Only the state {@code CANCELLED} makes a new key safe. */
    public Cancellation cancel(String businessType, String key) {
        ReadResponse answer = send(HttpMethod.DELETE, businessType, key);
        return new Cancellation(state(answer), answer.getStatusCode().is2xxSuccessful());
    }

    private ReadResponse send(HttpMethod method, String businessType, String key) {
        return requireNonNull(client.method(method)
                .uri(url + "/{type}", businessType)
                .header(IdempotentRetries.KEY_HEADER, key)
                .accept(MediaType.APPLICATION_JSON)
                .exchange((request, response) -> ReadResponse.read(response)));
    }

    private static State state(ReadResponse answer) {
        String code = answer.member("state");
        return Stream.of(State.values())
                .filter(state -> state.code().equals(code))
                .findFirst()
                .orElseThrow(() -> new RestClientResponseException(
                        "The server gave no state, but " + answer.getStatusCode() + " "
                                + requireNonNullElse(answer.member("code"), ""),
                        answer.getStatusCode(),
                        answer.getStatusText(),
                        answer.getHeaders(),
                        answer.getBody().readAllBytes(),
                        null));
    }
}
