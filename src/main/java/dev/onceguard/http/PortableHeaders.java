package dev.onceguard.http;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;

/** Spring 7's {@link HttpHeaders} is no longer a map, so its methods for these jobs do not exist in Spring 6. */
public final class PortableHeaders {
    private PortableHeaders() {}

    public static List<String> values(HttpHeaders headers, String name) {
        return headers.getFirst(name) == null
                ? List.of()
                : headers.headerSet().stream()
                        .filter(header -> header.getKey().equalsIgnoreCase(name))
                        .findFirst()
                        .map(Map.Entry::getValue)
                        .orElse(List.of());
    }

    public static List<String> names(HttpHeaders headers) {
        List<String> names = new ArrayList<>();
        headers.headerSet().forEach(header -> names.add(header.getKey()));
        return names;
    }

    public static void remove(HttpHeaders headers, String name) {
        if (headers.getFirst(name) != null) {
            headers.put(name, new ArrayList<>());
        }
    }

    /** Each header takes the place of any that the target has of its name. */
    public static HttpHeaders copy(HttpHeaders from, HttpHeaders to) {
        from.headerSet().forEach(header -> to.put(header.getKey(), new ArrayList<>(header.getValue())));
        return to;
    }
}
