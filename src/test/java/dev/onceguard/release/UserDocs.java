package dev.onceguard.release;

import dev.onceguard.testing.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code that a release's READMEs for users and its manual show, in blocks and between backticks. */
record UserDocs(String code) {
    private static final Set<String> FOR_DEVELOPERS = Set.of("architecture.md", "development.md", "formats.md");
    private static final List<String> READMES =
            List.of("README.md", "gateway/README.md", "stores/README.md", "stores/mongodb/README.md");
    private static final Pattern CODE = Pattern.compile("```.*?```|`[^`]+`", Pattern.DOTALL);

    static UserDocs of(Release release) throws IOException {
        StringBuilder code = new StringBuilder();
        try (Stream<Path> manual = Files.list(release.folder().resolve("docs"))) {
            // An older release lacks some of them.
            Stream<Path> readmes =
                    READMES.stream().map(release.folder()::resolve).filter(Files::exists);
            for (Path page : Stream.concat(readmes, manual).toList()) {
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
