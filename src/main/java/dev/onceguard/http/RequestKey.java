package dev.onceguard.http;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the key or token that a request carries. */
public final class RequestKey {
    public static final String HEADER = "Idempotency-Key";
    private static final int LONGEST = 255;

    private RequestKey() {}

    /**
     * Returns null if there is none.
     *
     * @param tokenParameter where else a token may travel; null when a key is expected
     */
    static @Nullable String read(IncomingRequest request, List<String> headers, @Nullable String tokenParameter) {
        return read(spellings(request, headers, tokenParameter), tokenParameter != null);
    }

    static @Nullable String read(List<String> spellings, boolean token) {
        String found = null;
        for (String spelling : spellings) {
            String key = spelling.startsWith("\"") ? StructuredString.read(spelling) : spelling;
            if (key == null || key.isEmpty() || key.length() > LONGEST || !isPrintable(key)) {
                throw invalid();
            }
            if (token) {
                key = key.replace("%3A", ":").replace("%3a", ":");
            }
            if (found != null && !found.equals(key)) {
                throw invalid();
            }
            found = key;
        }
        return found;
    }

    /** The first header that has a value counts. A later one, such as X-Request-Id, may be a proxy's and no key at all. */
    static List<String> spellings(IncomingRequest request, List<String> headers, @Nullable String tokenParameter) {
        return spellings(
                request::headers, headers, tokenParameter == null ? List.of() : request.parameter(tokenParameter));
    }

    static List<String> spellings(
            Function<String, List<String>> request, List<String> headers, List<String> elsewhere) {
        List<String> spellings = new ArrayList<>(elsewhere);
        for (String name : headers) {
            spellings.addAll(request.apply(name));
            spellings.removeIf(String::isBlank);
            if (!spellings.isEmpty()) {
                break;
            }
        }
        return spellings;
    }

    private static boolean isPrintable(String key) {
        for (int i = 0; i < key.length(); i++) {
            if (key.charAt(i) < ' ' || key.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }

    private static IdempotencyException invalid() {
        return new IdempotencyException(RefusalCode.KEY_INVALID);
    }
}
