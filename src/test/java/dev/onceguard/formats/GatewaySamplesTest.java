package dev.onceguard.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** This version's gateway starts on the Redis of one that {@link SampleWriter} has killed. */
@Tag("full")
class GatewaySamplesTest {
    static Stream<Frozen> files() {
        return Frozen.of(List.of("gateway"));
    }

    @ParameterizedTest
    @MethodSource("files")
    void answersAndNotesStayBoundToTheirCredentials(Frozen frozen) {
        try (SampleStore store = frozen.read().loadInto(SampleStore.of("redis", ""));
                Backend backend = new Backend();
                AppProcess gateway = backend.gateway(Path.of("."), frozen, store)) {
            gateway.ready();
            assertReplaysToAnnAlone(frozen, gateway, "done", "/orders/2");

            JsonNode doubts = gateway.actuator("GET", "onceguard").send().json().get("inDoubt");
            assertThat(doubts)
                    .extracting(entry -> Stream.of("key", "state", "method", "path", "backend")
                            .map(member -> entry.path(member).asString(""))
                            .toList())
                    .containsExactly(
                            List.of("in doubt", "in_doubt", "POST", "/orders", "500"),
                            List.of("lapsed", "lapsed", "POST", "/orders", ""));
            for (JsonNode entry : doubts) {
                String key = entry.get("key").asString();
                assertThat(Backend.order(gateway, key, "ann", "201").outcome()).isEqualTo("409 outcome_unknown");
                assertThat(gateway.actuator(
                                        "POST", "onceguard/" + entry.get("id").asString())
                                .json("{\"resolution\":\"done\",\"status\":201,\"location\":\"/orders/9\"}")
                                .outcome())
                        .isEqualTo("200");
                assertReplaysToAnnAlone(frozen, gateway, key, "/orders/9");
            }
            assertThat(backend.keys).isEmpty();
        }
    }

    private static void assertReplaysToAnnAlone(Frozen frozen, AppProcess gateway, String key, String location) {
        Call anns = Backend.order(gateway, key, "ann", "201");
        Reply replay = anns.send();
        assertThat(List.of(replay.outcome(), replay.header("Location"))).containsExactly("201 replay", location);
        assertThat(anns.json("{}").outcome()).isEqualTo("422 key_reused");
        // Only from format 3 on does a record know its sender.
        assertThat(Backend.order(gateway, key, "bob", "201").outcome())
                .isEqualTo(frozen.folder().equals("format-2") ? "409 duplicate" : "409 outcome_unknown");
    }
}
