package dev.onceguard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's links lead somewhere, and its Java and Kotlin are taken from code that is tested. */
class ManualTest {
    private static final Set<String> GENERATED = Set.of("target", "node_modules");
    private static final Pattern LINK = Pattern.compile("(?:]\\(|<img src=\")(?!\\w+:)([^)\"\\s]+)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.*)", Pattern.MULTILINE);
    private static final Pattern SNIPPET = Pattern.compile("```(?:java|kotlin)\\R(.*?)```", Pattern.DOTALL);

    /** Strings are matched too, so that the slashes of a URL or a path begin no comment. */
    private static final Pattern STRING_OR_COMMENT =
            Pattern.compile("(\"(?:[^\"\\\\\\n]++|\\\\.)*+\")|//[^\\n]*|/\\*.*?\\*/", Pattern.DOTALL);

    @Test
    void everyLinkAndAnchorResolves() {
        assertThat(pages().flatMap(page -> find(LINK, prose(page))
                        .filter(link -> !resolves(page, link))
                        .map(link -> page + ": " + link)))
                .as("links that lead nowhere")
                .isEmpty();
    }

    @Test
    void everySnippetIsTakenFromTestedCode() {
        List<String> sources = files(".*\\.(java|kt)", "examples", "testkit/src", "stores", "clients", "src")
                .map(file -> bare(read(file)))
                .toList();
        List<String> snippets =
                pages().flatMap(page -> find(SNIPPET, read(page))).toList();

        assertThat(snippets).isNotEmpty();
        assertThat(snippets.stream().filter(snippet -> !standsInOneOf(sources, snippet)))
                .as("snippets that no source file has")
                .isEmpty();
    }

    private static Stream<Path> pages() {
        return Stream.concat(
                list(Path.of(".")).filter(file -> name(file).matches("(README.*|CHANGELOG)\\.md")),
                files(".*\\.md", "docs", "gateway", "stores", "clients", "src"));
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
        return read(page).replaceAll("(?s)```.*?```", "");
    }

    private static Stream<String> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static Stream<Path> files(String names, String... folders) {
        return Stream.of(folders).flatMap(folder -> walk(Path.of(folder))).filter(file -> name(file)
                .matches(names));
    }

    private static Stream<Path> walk(Path path) {
        return Files.isDirectory(path)
                ? list(path).filter(child -> !GENERATED.contains(name(child))).flatMap(ManualTest::walk)
                : Stream.of(path);
    }

    private static String name(Path file) {
        return file.getFileName().toString();
    }

    private static Stream<Path> list(Path folder) {
        try (Stream<Path> children = Files.list(folder)) {
            return children.toList().stream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
