package dev.onceguard;

import static dev.onceguard.manual.Manual.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.manual.Check;
import dev.onceguard.manual.Manual;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's links lead somewhere, each of its snippets has a check, and its Java and Kotlin are taken from code that is tested. */
class ManualTest {
    private static final Pattern LINK = Pattern.compile("(?:]\\(|<img src=\")(?!\\w+:)([^)\"\\s]+)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.*)", Pattern.MULTILINE);

    /** Strings are matched too, so that the slashes of a URL or a path begin no comment. */
    private static final Pattern STRING_OR_COMMENT =
            Pattern.compile("(\"(?:[^\"\\\\\\n]++|\\\\.)*+\")|//[^\\n]*|/\\*.*?\\*/", Pattern.DOTALL);

    @Test
    void everyLinkAndAnchorResolves() {
        assertThat(Manual.pages().flatMap(page -> find(LINK, prose(page))
                        .filter(link -> !resolves(page, link))
                        .map(link -> page + ": " + link)))
                .as("links that lead nowhere")
                .isEmpty();
    }

    @Test
    void everySnippetHasACheck() {
        assertThat(Manual.snippets()
                        .filter(snippet -> Stream.of(Check.values()).noneMatch(check -> check.takes(snippet))))
                .as("snippets that no check takes")
                .isEmpty();
        assertThat(Manual.pages().filter(page -> prose(page).matches("(?s).*(```|~~~).*")))
                .as("pages with a fence that is not read as a snippet")
                .isEmpty();
    }

    @Test
    void javaAndKotlinAreTakenFromTestedCode() {
        List<String> sources = Manual.files(".*\\.(java|kt)", "examples", "testkit/src", "stores", "clients", "src")
                .map(file -> bare(read(file)))
                .toList();

        assertThat(Check.SOURCE.snippets().stream().filter(snippet -> !standsInOneOf(sources, snippet.text())))
                .as("snippets that no source file has")
                .isEmpty();
    }

    private static boolean resolves(Path page, String link) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(target) && (parts.length == 1 || anchors(target).anyMatch(parts[1]::equals));
    }

    /** As GitHub makes them. */
    private static Stream<String> anchors(Path page) {
        return find(HEADING, prose(page))
                .map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}_ -]", ""))
                .map(words -> words.replace(' ', '-'));
    }

    private static boolean standsInOneOf(List<String> sources, String snippet) {
        String[] pieces = bare(snippet).split("\\.\\.\\.", -1);
        return sources.stream().anyMatch(source -> hasInOrder(source, pieces));
    }

    private static boolean hasInOrder(String source, String[] pieces) {
        int from = 0;
        for (String piece : pieces) {
            int start = source.indexOf(piece, from);
            if (start < 0) {
                return false;
            }
            from = start + piece.length();
        }
        return true;
    }

    /** Without comments and white space. */
    private static String bare(String code) {
        return STRING_OR_COMMENT.matcher(code).replaceAll("$1").replaceAll("\\s+", "");
    }

    private static String prose(Path page) {
        return read(page).replaceAll("(?ms)^( *)```\\w*\\R.*?^\\1```", "");
    }

    private static Stream<String> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }
}
