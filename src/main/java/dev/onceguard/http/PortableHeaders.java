package dev.onceguard.http;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import lombok.SneakyThrows;
import org.springframework.http.HttpHeaders;

/** Spring 7's {@link HttpHeaders} is no longer a map, so its methods for these jobs do not exist in Spring 6. */
public final class PortableHeaders {
    /** The methods that both have go through all headers to give one, which costs a gateway a tenth of its time. */
    private static final MethodHandle GET_OR_EMPTY = getOrEmpty();

    private PortableHeaders() {}

    /** Its parameter is a String in Spring 7, and an Object in Spring 6. */
    @SneakyThrows(ReflectiveOperationException.class)
    private static MethodHandle getOrEmpty() {
        Class<?> name = Map.class.isAssignableFrom(HttpHeaders.class) ? Object.class : String.class;
        return MethodHandles.publicLookup()
                .findVirtual(HttpHeaders.class, "getOrEmpty", MethodType.methodType(List.class, name))
                .asType(MethodType.methodType(List.class, HttpHeaders.class, String.class));
    }

    @SneakyThrows
    @SuppressWarnings("unchecked") // As that method declares it.
    public static List<String> values(HttpHeaders headers, String name) {
        return (List<String>) GET_OR_EMPTY.invokeExact(headers, name);
    }

    /** A name that was sent in two spellings may stand twice. */
    public static List<String> names(HttpHeaders headers) {
        List<String> names = new ArrayList<>();
        headers.forEach((name, values) -> names.add(name));
        return names;
    }

    public static void remove(HttpHeaders headers, String name) {
        if (headers.getFirst(name) != null) {
            headers.put(name, new ArrayList<>());
        }
    }

    /** Each header takes the place of any that the target has of its name. */
    public static HttpHeaders copy(HttpHeaders from, HttpHeaders to) {
        from.forEach((name, values) -> to.put(name, new ArrayList<>(values)));
        return to;
    }
}
