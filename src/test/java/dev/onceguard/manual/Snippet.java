package dev.onceguard.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import lombok.SneakyThrows;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** A fenced block of a page. */
public record Snippet(String page, String language, String text) {
    /** Ends each answer with a line break, and calls nothing through a proxy. */
    private static final String PRELUDE = "set -eu; curl() { command curl -sS --noproxy '*' \"$@\"; echo; }\n";

    /** As printed, but for a port or a host that a test has to choose. */
    Snippet with(String printed, String actual) {
        return new Snippet(page, language, text.replace(printed, actual));
    }

    /** A shell's commands, without comments. */
    List<String> commands() {
        return List.of(text.replaceAll("\\\\\\n *", "").replaceAll(" +# .*", "").split("\\n| && ", -1));
    }

    /** What bash prints for it. */
    @SneakyThrows
    String run(Map<String, String> variables) {
        ProcessBuilder bash = new ProcessBuilder("bash", "-c", PRELUDE + text).redirectErrorStream(true);
        bash.environment().putAll(variables);
        Process process = bash.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s%n%s", this, output).isZero();
        return output;
    }

    @SneakyThrows
    MapPropertySource settings() {
        PropertySourceLoader loader =
                language.equals("yaml") ? new YamlPropertySourceLoader() : new PropertiesPropertySourceLoader();
        return (MapPropertySource)
                loader.load(page, new ByteArrayResource(text.getBytes(UTF_8))).get(0);
    }

    /** Its settings as "name=value". */
    List<String> properties() {
        return settings().getSource().entrySet().stream().map(String::valueOf).toList();
    }
}
