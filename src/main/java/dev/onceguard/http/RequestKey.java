package dev.onceguard.http;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the key or token that a request carries. */
final class RequestKey {
    static final String HEADER = "Idempotency-Key";
    private static final int LONGEST = 255;

    // Possessive, so that a long header needs neither backtracking nor a deep stack.
    private static final String STRING = "\"(?:[ !#-\\[\\]-~]++|\\\\[\"\\\\])*+\"";

    private static final String VALUE = String.join(
            "|",
            STRING,
            "-?\\d{1,12}\\.\\d{1,3}",
            "@?-?\\d{1,15}",
            "[A-Za-z*][\\w!#$%&'*+.^`|~:/-]*+",
            ":[A-Za-z0-9+/=]*+:",
            "\\?[01]",
            "%\"[ !#-~]*+\"");

    private static final Pattern ITEM =
            Pattern.compile("(" + STRING + ")(?:; *+[a-z*][a-z0-9_.*-]*+(?:=(?:" + VALUE + "))?)*+");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

    private RequestKey() {}

    /** Returns null if there is none. */
    static @Nullable String read(List<String> spellings, boolean token) {
        String found = null;
        for (String spelling : spellings) {
            String key = spelling.startsWith("\"") ? unquoted(spelling) : spelling;
            if (key.isEmpty() || key.length() > LONGEST || key.chars().anyMatch(c -> c < ' ' || c > '~')) {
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

    /** Reads an RFC 9651 string, such as {@code "abc";v=1}, whose parameters are checked and dropped. */
    private static String unquoted(String item) {
        Matcher parts = ITEM.matcher(item);
        if (!parts.matches()) {
            throw invalid();
        }
        return ESCAPE.matcher(item.substring(1, parts.end(1) - 1)).replaceAll("$1");
    }

    private static IdempotencyException invalid() {
        return new IdempotencyException(RefusalCode.KEY_INVALID);
    }
}
