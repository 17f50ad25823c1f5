package dev.onceguard.formats;

import dev.onceguard.encryption.CardApp;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * One file of samples: all that a store held when its instances were killed, and the requests that had led there.
 *
 * @param folder in src/test/resources, which is named for the newest format of the version that wrote it
 * @param kind one of {@link SampleStore#KINDS}, or {@code gateway} for a gateway's Redis
 */
record Frozen(String folder, String kind, boolean sealed) {
    static final List<String> FOLDERS = List.of("format-2", "format-3");

    /** How long the samples have been lying in their store when a test opens them. Short leases and deadlines have passed. */
    private static final Duration DOWNTIME = Duration.ofSeconds(5);

    private static final JsonMapper JSON =
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    record Content(long frozenAt, List<Sample> samples, List<Map<String, Object>> rows) {
        Sample sample(String name) {
            return samples.stream()
                    .filter(sample -> sample.name().equals(name))
                    .findFirst()
                    .orElseThrow();
        }

        boolean has(String name) {
            return samples.stream().anyMatch(sample -> sample.name().equals(name));
        }

        SampleStore loadInto(SampleStore store) {
            store.load(rows, System.currentTimeMillis() - DOWNTIME.toMillis() - frozenAt);
            return store;
        }
    }

    static Stream<Frozen> of(List<String> kinds) {
        return FOLDERS.stream().flatMap(folder -> kinds.stream()
                .flatMap(kind -> Stream.of(new Frozen(folder, kind, false), new Frozen(folder, kind, true))));
    }

    /** Those of an instance that has the samples' encryption key, if they have one. */
    Stream<String> keys() {
        return sealed ? Stream.of("onceguard.encryption.keys=" + CardApp.KEY_A) : Stream.empty();
    }

    Path file() {
        return Path.of("src/test/resources", folder, kind + (sealed ? "-sealed" : "-plain") + ".json");
    }

    Content read() {
        return JSON.readValue(file(), Content.class);
    }

    @SneakyThrows
    void write(Collection<Sample> samples, SampleStore store) {
        Files.createDirectories(file().getParent());
        Files.writeString(
                file(),
                "{\"frozenAt\":%d,\n\"samples\":[\n%s],\n\"rows\":[\n%s]}\n"
                        .formatted(
                                System.currentTimeMillis(),
                                lines(samples.stream()),
                                lines(store.dump().stream().map(TreeMap::new))));
    }

    private static String lines(Stream<?> values) {
        return values.map(JSON::writeValueAsString).collect(Collectors.joining(",\n"));
    }

    @Override
    public String toString() {
        return folder + "/" + file().getFileName();
    }
}
