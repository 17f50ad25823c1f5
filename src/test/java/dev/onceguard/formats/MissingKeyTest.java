package dev.onceguard.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.encryption.CardApp;
import dev.onceguard.testing.App;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** An instance that lacks the encryption key of the sealed samples. */
@Tag("full")
class MissingKeyTest {
    private static final Map<String, String> REFUSALS = Map.of(
            "response", "409 duplicate",
            "done token", "409 duplicate",
            "running", "409 in_progress",
            "running journal", "409 in_progress",
            "in doubt", "409 outcome_unknown",
            "lapsed rerun", "409 outcome_unknown",
            "unfinished", "409 outcome_unknown",
            "plan", "409 outcome_unknown",
            "old steps", "409 outcome_unknown");

    static Stream<Frozen> files() {
        return Frozen.of(SampleStore.KINDS).filter(Frozen::sealed);
    }

    @ParameterizedTest
    @MethodSource("files")
    void itRunsNothingAndListsWhatIsUnsettled(Frozen frozen) {
        Frozen.Content content = frozen.read();
        Stream<String> key = Stream.of("onceguard.encryption.keys=" + CardApp.KEY_B);
        try (SampleStore store = content.loadInto(SampleStore.of(frozen.kind(), "h2"));
                App app = App.start(SampleApp.class, SampleApp.properties(Stream.concat(store.properties(), key)))) {
            for (Sample sample : content.samples()) {
                if (REFUSALS.containsKey(sample.name())) {
                    assertThat(List.of(
                                    sample.at(app).outcome(),
                                    sample.changed().at(app).outcome()))
                            .as(sample.name())
                            .containsOnly(REFUSALS.get(sample.name()));
                    assertThat(sample.effectsAt(app)).isEmpty();
                }
            }
            for (String name : List.of("unfinished", "plan")) {
                JsonNode entry = Sample.listed(app).stream()
                        .filter(listed -> listed.path("key").asString().equals(name))
                        .findFirst()
                        .orElseThrow();
                assertThat(entry.get("state").asString()).as(name).isEqualTo("unreadable");
                assertThat(entry.get("actions")).extracting(JsonNode::asString).containsExactly("close_unsettled");
                Sample.settle(app, entry, "close_unsettled", null);
                assertThat(content.sample(name).at(app).outcome()).isEqualTo("409 duplicate");
            }
        }
    }
}
