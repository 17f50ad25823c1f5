package dev.onceguard.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** What holds each snippet to the truth. A test takes all the snippets of its check, so a new one cannot slip past it. */
public enum Check {
    /** {@code ManualTest}: it stands in a source file. */
    SOURCE("java|kotlin", ".*"),
    /** {@link NamesTest}, like the next two. */
    POM("xml", ".*"),
    SETTINGS("yaml|properties", ".*"),
    BUILD("sh", ".*"),
    /** {@link CommandsTest}, like the next five. */
    SERVICE("sh", "README.*|docs/service.md"),
    START("sh", "docs/start.md"),
    CONTRACT("http|json", "docs/clients.md"),
    REDIS("conf|redis", "docs/redis.md"),
    RUNBOOK("sh|json|promql", "docs/runbook.md"),
    GATEWAY("sh|nginx|log", "docs/gateway.md|gateway/README.md"),
    /** clients/js/test/readme.test.js. */
    JAVASCRIPT("js", "clients/js/README.md");

    /** These would start a build from within the build, so only their names are checked. */
    private static final String BUILD_COMMAND = "(\\w+='[^']*' )?(\\./mvnw|\\.ci/\\w+|\\w+/run|java -jar|npm) .*";

    private final String languages;
    private final String pages;

    Check(String languages, String pages) {
        this.languages = languages;
        this.pages = pages;
    }

    public boolean takes(Snippet snippet) {
        boolean builds = snippet.language().equals("sh")
                && snippet.commands().stream().allMatch(command -> command.matches(BUILD_COMMAND));
        return snippet.language().matches(languages) && snippet.page().matches(pages) && builds == (this == BUILD);
    }

    public List<Snippet> snippets() {
        List<Snippet> all = Manual.snippets().filter(this::takes).toList();
        assertThat(all).as("the snippets of %s", this).isNotEmpty();
        return all;
    }

    /** For a test that uses each by its place, and so must know of them all. */
    List<Snippet> snippetsIn(String... expectedLanguages) {
        List<Snippet> all = snippets();
        assertThat(all)
                .as("the snippets that the test of %s runs", this)
                .extracting(Snippet::language)
                .containsExactly(expectedLanguages);
        return all;
    }
}
