package dev.onceguard.http;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.store.Digest;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.AuthenticatedPrincipal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Names a caller from the login and the request, as the {@code onceguard.caller} properties say. The names are a stored format. */
@CommonsLog
@RequiredArgsConstructor
public final class CallerNames {
    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.Authentication", CallerNames.class.getClassLoader());
    private static final boolean OAUTH = ClassUtils.isPresent(
            "org.springframework.security.oauth2.core.ClaimAccessor", CallerNames.class.getClassLoader());

    private final List<String> claims;
    private final List<String> headers;
    private final boolean sessions;
    private final AtomicBoolean warnedOfNoToken = new AtomicBoolean();

    public boolean countsSessions() {
        return sessions;
    }

    /** Returns null for an anonymous caller. The supplier gives the id of a session that exists already. */
    public @Nullable String of(
            @Nullable Principal login, Function<String, List<String>> header, Supplier<@Nullable String> session) {
        Map<String, Object> token = claims(login);
        List<String> parts = new ArrayList<>();
        if (!claims.isEmpty() && !token.isEmpty()) {
            claims.forEach(claim -> parts.add(claim(token, claim)));
        } else {
            String name = login == null ? null : SECURITY ? Security.name(login) : login.getName();
            if (name != null && !claims.isEmpty() && !warnedOfNoToken.getAndSet(true)) {
                log.warn(
                        "A login holds no token, so onceguard.caller.claims does not apply and its caller goes by name alone."
                                + " If a converter of yours drops the JWT, keep it as the principal or define a CallerResolver bean.");
            }
            String guest = name == null && sessions ? session.get() : null;
            // A session's id is as good as a password, and a record holds its caller's name.
            name = guest == null
                    ? name
                    : "session:" + Digest.of("session", guest).text();
            if (claims.isEmpty() && headers.isEmpty()) {
                return name;
            }
            if (claims.size() == 1) {
                // No claim is empty, so this keeps the user "42" apart from a token whose one claim is "42".
                parts.add("");
            }
            parts.add(requireNonNullElse(name, ""));
        }
        headers.forEach(name -> parts.add(String.join(", ", header.apply(name))));
        return parts.stream().allMatch(String::isEmpty)
                ? null
                : parts.stream()
                        .map(part -> part.replace("\\", "\\\\").replace(",", "\\,"))
                        .collect(Collectors.joining(","));
    }

    /** Without the claim, different callers would have one name. */
    private static String claim(Map<String, Object> token, String name) {
        String value = Objects.toString(token.get(name), "");
        Assert.state(
                !value.isEmpty(),
                () -> "The caller's token lacks the claim " + name + ", which onceguard.caller.claims names");
        return value;
    }

    /** Empty unless the login holds a token. */
    static Map<String, Object> claims(@Nullable Principal login) {
        return login != null && SECURITY && OAUTH ? OAuth.claims(login) : Map.of();
    }

    /** Apart, so that an application without Spring Security never loads its classes. */
    private static final class Security {
        static @Nullable String name(Principal principal) {
            if (!(principal instanceof Authentication login)) {
                return principal.getName();
            }
            if (login instanceof AnonymousAuthenticationToken || !login.isAuthenticated()) {
                return null;
            }
            Object user = login.getPrincipal();
            String name = login.getName();
            boolean named = user instanceof CharSequence
                    || user instanceof UserDetails
                    || user instanceof AuthenticatedPrincipal
                    || user instanceof Principal;
            if (!named && user != null && user.toString().equals(name)) {
                throw new IllegalStateException("The caller's name is only the toString() of "
                        + user.getClass().getName()
                        + ", which can change with each login. Define a CallerResolver bean that returns a stable id.");
            }
            return name;
        }
    }

    private static final class OAuth {
        /** Those of a JWT or of an introspected token. A converter of the application's may have left the JWT in the credentials. */
        static Map<String, Object> claims(Principal principal) {
            if (principal instanceof Authentication login && login.isAuthenticated()) {
                for (Object holder : Arrays.asList(login.getPrincipal(), login.getCredentials())) {
                    if (holder instanceof ClaimAccessor jwt) {
                        return jwt.getClaims();
                    }
                    if (holder instanceof OAuth2AuthenticatedPrincipal user) {
                        return user.getAttributes();
                    }
                }
            }
            return Map.of();
        }
    }
}
