package dev.onceguard.http.routes;

import java.util.List;
import org.springframework.http.server.PathContainer;
import org.springframework.util.AntPathMatcher;

/** Compares path patterns with each other, where Spring compares a pattern only with a path. */
final class PathPatterns {
    private static final AntPathMatcher MATCHER = new AntPathMatcher();

    static {
        MATCHER.setCaseSensitive(false);
    }

    private PathPatterns() {}

    /** A path that stands for all those of the pattern: only a wildcard that is as wide matches its own wildcards. */
    static PathContainer sample(String pattern) {
        return PathContainer.parsePath(plain(pattern).replace("**", "*/*").replace("%", "%25"));
    }

    /** The pattern with wildcards for its variables, whose names and regular expressions would only be in a rule's way. */
    static String plain(String pattern) {
        return pattern.isEmpty()
                ? "/"
                : pattern.replaceFirst("[^/]*(\\*\\*|\\{\\*).*", "**").replaceAll("\\*?\\{[^/]*}\\*?", "*");
    }

    /** Whether the first pattern matches every path of the second. */
    static boolean includes(String wide, String narrow) {

        return MATCHER.match(plain(wide), sample(narrow).value());
    }

    /** Whether some path may match both. Two wildcards are taken to agree. */
    static boolean overlap(String one, String other) {
        List<String> left = segments(one);
        List<String> right = segments(other);
        for (int i = 0; i < Math.max(left.size(), right.size()); i++) {
            if (takesTheRest(left, i) || takesTheRest(right, i)) {
                return true;
            }
            if (i >= left.size() || i >= right.size() || !agree(left.get(i), right.get(i))) {
                return false;
            }
        }
        return true;
    }

    private static List<String> segments(String pattern) {
        return List.of((pattern.startsWith("/") ? pattern.substring(1) : pattern).split("/", -1));
    }

    private static boolean takesTheRest(List<String> segments, int i) {
        return i < segments.size()
                && (segments.get(i).equals("**") || segments.get(i).startsWith("{*"));
    }

    private static boolean agree(String one, String other) {

        return MATCHER.isPattern(one)
                ? MATCHER.isPattern(other) || MATCHER.match(one, other)
                : MATCHER.match(other, one);
    }
}
