package dev.onceguard.release;

import dev.onceguard.testing.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code that a release's README and manual show, in blocks and between backticks. */
record UserDocs(String code) {
    private static final Set<String> FOR_DEVELOPERS = Set.of("architecture.md", "development.md", "formats.md");
    private static final Pattern CODE = Pattern.compile("```.*?```|`[^`]+`", Pattern.DOTALL);

    static UserDocs of(Release release) throws IOException {
        StringBuilder code = new StringBuilder();
        try (Stream<Path> manual = Files.list(release.folder().resolve("docs"))) {
            for (Path page : Stream.concat(Stream.of(release.folder().resolve("README.md")), manual)
                    .toList()) {
                String name = page.getFileName().toString();
                if (name.endsWith(".md") && !FOR_DEVELOPERS.contains(name)) {
                    CODE.matcher(Files.readString(page))
                            .results()
                            .map(MatchResult::group)
                            .forEach(code::append);
                }
            }
        }
        return new UserDocs(code.toString());
    }

    /** Whether they show it as a whole name. They cannot tell whose member it is, so a name that two types have counts for both. */
    boolean show(String name) {
        return Pattern.compile("(?<![\\w-])" + Pattern.quote(name) + "(?![\\w-])")
                .matcher(code)
                .find();
    }
}
