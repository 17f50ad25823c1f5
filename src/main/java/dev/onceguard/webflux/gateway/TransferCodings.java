package dev.onceguard.webflux.gateway;

import dev.onceguard.http.PortableHeaders;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A gateway undoes only the coding {@code chunked}. Any other would lose its label at this hop, while its bytes went on. */
public final class TransferCodings {
    private TransferCodings() {}

    static boolean areKnown(List<String> lines) {
        return lines.isEmpty() || String.join(",", lines).strip().equalsIgnoreCase("chunked");
    }

    /** Throws what answers 501. */
    public static void requireKnown(HttpHeaders ofRequest) {
        if (!areKnown(PortableHeaders.values(ofRequest, HttpHeaders.TRANSFER_ENCODING))) {
            throw new ResponseStatusException(HttpStatus.NOT_IMPLEMENTED, "Transfer-Encoding must be chunked alone");
        }
    }
}
