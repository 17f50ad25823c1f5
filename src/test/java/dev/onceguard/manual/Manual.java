package dev.onceguard.manual;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.SneakyThrows;

/** The READMEs, the changelog and the pages under docs, and the files that they speak of. */
public final class Manual {
    private static final Set<String> GENERATED = Set.of("target", "node_modules");
    private static final Pattern FENCED = Pattern.compile("(?ms)^( *)```(\\w*)\\R(.*?)^\\1```");

    private Manual() {}

    public static Stream<Path> pages() {
        return Stream.concat(
                list(Path.of("")).filter(file -> name(file).matches("(README.*|CHANGELOG)\\.md")),
                files(".*\\.md", "docs", "bench", "examples", "gateway", "stores", "testkit", "clients", "src"));
    }

    public static Stream<Snippet> snippets() {
        return pages().flatMap(page -> FENCED.matcher(read(page))
                .results()
                .map(block -> new Snippet(
                        page.toString().replace('\\', '/'),
                        block.group(2),
                        block.group(3).strip().replaceAll("\\R" + block.group(1), "\n"))));
    }

    /** The files in those folders whose names match. */
    public static Stream<Path> files(String names, String... folders) {
        return Stream.of(folders).flatMap(folder -> walk(Path.of(folder))).filter(file -> name(file)
                .matches(names));
    }

    @SneakyThrows
    public static String read(Path file) {
        return Files.readString(file);
    }

    public static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static Stream<Path> walk(Path path) {
        return Files.isDirectory(path)
                ? list(path).filter(child -> !GENERATED.contains(name(child))).flatMap(Manual::walk)
                : Stream.of(path);
    }

    private static String name(Path file) {
        return file.getFileName().toString();
    }

    @SneakyThrows
    private static Stream<Path> list(Path folder) {
        try (Stream<Path> children = Files.list(folder)) {
            return children.sorted().toList().stream();
        }
    }
}
