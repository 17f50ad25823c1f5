package dev.onceguard.http;

import java.security.Principal;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a web stack knows of where a call comes from. It must be read while its request lasts.
 *
 * @param login null for a guest
 * @param session gives the id of a valid session that the request came with, and never of one that it has made itself
 */
public record Origin(
        @Nullable Principal login,
        boolean isRequest,
        Supplier<List<String>> headerNames,
        Function<String, List<String>> headers,
        Supplier<@Nullable String> session) {
    public static Origin outsideRequest(@Nullable Principal login) {
        return new Origin(login, false, List::of, name -> List.of(), () -> null);
    }

    /** Empty if there is no login, or it names nobody. */
    String loginName() {
        String name = login == null ? null : login.getName();
        return name == null ? "" : name;
    }

    @Override
    public String toString() {
        return "Origin";
    }
}
