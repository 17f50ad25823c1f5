package dev.onceguard.http;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.CallerResolver;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Sender.Part;
import dev.onceguard.run.Policy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out the parts of a sender that a request and its login give, for every web stack. What it digests is a stored format. */
public final class Senders {
    /** Versions 4 and 7, and only with hyphens: one in 32 hashes of an order's number would otherwise pass for one. */
    private static final Pattern RANDOM_UUID =
            Pattern.compile("(?i)[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}");

    private static final List<String> CREDENTIALS =
            List.of("auth", "token", "api-key", "api_key", "apikey", "jwt", "session");

    /** How a proxy in front names its user, as in X-User-Id or Remote-User. A browser's own headers say nothing of that. */
    private static final Pattern USER = Pattern.compile("(?<!sec-fetch-)user(?!-agent)");

    private static final List<String> CSRF = List.of("csrf", "xsrf", "requestverificationtoken");

    private final List<String> keyHeaders;

    /** An application that has one says by itself who is who. */
    private final boolean ownResolver;

    /** The tenant that the application has chosen for this thread. */
    private final Supplier<Sender> chosen;

    public Senders(List<String> keyHeaders, boolean ownResolver, Supplier<Sender> chosen) {
        this.chosen = chosen;
        this.keyHeaders = keyHeaders.stream().map(Senders::lower).toList();
        this.ownResolver = ownResolver;
    }

    /** Whether two parties may come to send this key. Its sender's credentials count only then, since they may rotate. */
    public static boolean mayCollide(Policy.KeySource source, String key) {
        return source != Policy.KeySource.TOKEN
                && !(source == Policy.KeySource.CLIENT
                        && RANDOM_UUID.matcher(key).matches());
    }

    /** Whether nothing but its credentials tells this origin from another. Only then is its session asked for. */
    public boolean goesByCredentials(Origin origin) {
        return !ownResolver && origin.loginName().isEmpty();
    }

    /** The sender of a guarded request, or of a question about its key. */
    public Sender ofRequest(Origin origin, boolean keyMayCollide) {
        if (ownResolver) {
            return chosen.get();
        }
        Sender sender = chosen.get().with(Part.TENANT, tenant(origin));
        if (!keyMayCollide || !goesByCredentials(origin)) {
            return sender;
        }
        String session = origin.session().get();
        return sender.with(Part.CREDENTIALS, credentials(origin, session))
                .with(Part.SESSION, session == null ? List.of() : List.of(session));
    }

    /**
     * The sender of a call of a bean method or of plain code, whose key is meant for anyone: a user, a webhook and a listener may
     * all bring it. So a tenant counts only in a request that has a login or names one, and credentials count only as a login does.
     */
    public Sender ofCall(Origin origin, CallerResolver callers, boolean withLogin) {
        List<String> tenant = ownResolver || !origin.isRequest() ? null : tenant(origin);
        Sender sender =
                tenant == null || (tenant.isEmpty() && origin.loginName().isEmpty())
                        ? Sender.NONE
                        : Sender.NONE.with(Part.TENANT, tenant);
        List<String> login = withLogin ? login(origin, callers) : null;
        return login == null ? sender : sender.with(Part.LOGIN, login);
    }

    /** Null for the application's own call, as from a listener or the background. */
    private @Nullable List<String> login(Origin origin, CallerResolver callers) {
        if (ownResolver) {
            String name = nameOf(callers);
            return !name.isEmpty() ? List.of(name) : origin.isRequest() ? List.of() : null;
        }
        if (!goesByCredentials(origin)) {
            return List.of(nameOf(callers), origin.loginName());
        }
        if (!origin.isRequest()) {
            return null;
        }
        String session = origin.session().get();
        List<String> texts = new ArrayList<>(List.of(nameOf(callers), requireNonNullElse(session, "")));
        texts.addAll(credentials(origin, session));
        return texts;
    }

    /** A call whose key needs no caller must not fail for want of one. */
    private static String nameOf(CallerResolver callers) {
        try {
            return requireNonNullElse(callers.currentCaller(), "");
        } catch (RuntimeException unknown) {
            return "";
        }
    }

    private List<String> tenant(Origin origin) {
        Map<String, String> found = headers(origin, name -> name.contains("tenant"));
        CallerNames.claims(origin.login()).forEach((name, value) -> {
            if (name.equals("iss") || lower(name).contains("tenant")) {
                // No header's name has a space.
                found.put("claim " + name, claim(value));
            }
        });
        return texts(found);
    }

    /** A renewed token may list the same things in another order. */
    private static String claim(@Nullable Object value) {
        if (value instanceof Map<?, ?> members) {
            return claim(members.entrySet().stream()
                    .map(member -> member.getKey() + "=" + claim(member.getValue()))
                    .toList());
        }
        return value instanceof Collection<?> items
                ? items.stream().map(Senders::claim).sorted().toList().toString()
                : String.valueOf(value);
    }

    private List<String> credentials(Origin origin, @Nullable String session) {
        Map<String, String> found =
                headers(origin, name -> isCredential(name) || USER.matcher(name).find());
        for (String cookie : String.join(";", origin.headers().apply("Cookie")).split(";", -1)) {
            String[] parts = cookie.strip().split("=", 2);
            // A session's own cookie counts only while that is valid.
            if (parts.length == 2
                    && isCredential(lower(parts[0]))
                    && !lower(parts[0]).contains("session")) {
                found.put("cookie " + parts[0], parts[1]);
            }
        }
        // A session whose id travels in a header counts as a session.
        found.values().removeIf(value -> value.equals(session));
        return texts(found);
    }

    /** Neither the order of headers counts, nor the case of their names, nor whether a proxy has joined their lines. */
    private Map<String, String> headers(Origin origin, Predicate<String> wanted) {
        Map<String, String> found = new TreeMap<>();
        for (String spelt : origin.headerNames().get()) {
            String name = lower(spelt);
            if (wanted.test(name) && !keyHeaders.contains(name)) {
                String value = String.join(",", origin.headers().apply(spelt)).replace(", ", ",");
                if (!value.isBlank()) {
                    found.put(name, value);
                }
            }
        }
        return found;
    }

    private static boolean isCredential(String name) {
        return hasAny(name, CREDENTIALS) && !hasAny(name, CSRF);
    }

    private static List<String> texts(Map<String, String> named) {
        List<String> texts = new ArrayList<>();
        named.forEach((name, value) -> {
            texts.add(name);
            texts.add(value);
        });
        return texts;
    }

    private static boolean hasAny(String name, List<String> words) {
        for (String word : words) {
            if (name.contains(word)) {
                return true;
            }
        }
        return false;
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
