package dev.onceguard.manual;

import static dev.onceguard.manual.Manual.find;
import static dev.onceguard.manual.Manual.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.autoconfigure.OnceguardProperties;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.http.routes.RouteSettings;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.mock.env.MockEnvironment;
import org.xml.sax.InputSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The manual's settings bind, and its poms and build commands name what there is. */
class NamesTest {
    private static final String OWN = "<artifactId>(onceguard[\\w-]*)</artifactId>";
    private static final String VERSION = find(
                    OWN.replaceAll("[()]", "") + "\\s*<version>(.*?)<", read(Path.of("pom.xml")))
            .get(0);

    private static final Set<String> SPRING_PROPERTIES = new HashSet<>();

    @BeforeAll
    static void readWhatSpringDeclares() throws IOException {
        JsonMapper json = new JsonMapper();
        for (Resource metadata : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            for (JsonNode property :
                    json.readTree(metadata.getContentAsString(UTF_8)).path("properties")) {
                if (!property.has("deprecation")) {
                    SPRING_PROPERTIES.add(property.get("name").asString());
                }
            }
        }
    }

    @Test
    void everySettingBinds() {
        assertThat(Check.SETTINGS.snippets())
                .allSatisfy(snippet -> assertBinds(snippet, snippet.settings().getSource()));
    }

    @Test
    void everyPomHasThisVersionAndWhatAnExampleIsBuiltWith() {
        String poms = Stream.concat(
                        Stream.of(Path.of("pom.xml")), Manual.files("pom.xml", "examples", "stores", "testkit"))
                .map(Manual::read)
                .collect(joining())
                .replaceAll("\\s", "");

        assertThat(Check.POM.snippets()).allSatisfy(snippet -> {
            DocumentBuilderFactory.newInstance()
                    .newDocumentBuilder()
                    .parse(new InputSource(new StringReader(snippet.text())));
            String pom = snippet.text().replaceAll("\\s", "");
            assertThat(find(OWN + "(?!<version>" + VERSION + "<)", pom))
                    .as("artifacts without the version " + VERSION)
                    .isEmpty();
            assertThat(find("<(?:parent|dependency|plugin)>(.*?</artifactId>(?:<version>.*?<)?)", pom))
                    .isNotEmpty()
                    .filteredOn(coordinates -> !poms.contains(coordinates))
                    .as("what no pom has")
                    .isEmpty();
        });
    }

    @Test
    void everyBuildCommandNamesWhatExists() {
        String pom = read(Path.of("pom.xml"));
        List<String> tests = Manual.files(".*\\.java", "src/test")
                .map(file -> file.getFileName().toString().replace(".java", ""))
                .toList();

        assertThat(Check.BUILD.snippets()).allSatisfy(snippet -> {
            String text = String.join("\n", snippet.commands());
            assertThat(find("(?m)(?:^| )(\\./mvnw|\\.ci/\\w+|\\w+/run) ", text))
                    .allSatisfy(script -> assertThat(Path.of(script)).exists());
            assertThat(find("(?: -f |-jar (?=\\S+/target))(\\S+?)(?:/target| )", text))
                    .allSatisfy(
                            project -> assertThat(Path.of(project, "pom.xml")).exists());
            assertThat(find(" -P(\\w+)", text)).allMatch(profile -> pom.contains("<id>" + profile + "</id>"));
            assertThat(find("(?:test='?|\\.ci/java [a-z.]+)(\\w+)", text)).allMatch(tests::contains);
            assertThat(find("onceguard[a-z-]*-([\\d.]*\\d)", text)).allMatch(VERSION::equals);

            Map<String, Object> options = new HashMap<>();
            find(" --(\\S+=\\S+)", text)
                    .forEach(option -> options.put(option.split("=", 2)[0], option.split("=", 2)[1]));
            assertBinds(snippet, options);
        });
    }

    private static void assertBinds(Snippet snippet, Map<String, Object> printed) {
        Map<String, Object> settings = new HashMap<>();
        printed.forEach((name, value) -> settings.put(name, value.toString()));
        boolean gateway = snippet.page().contains("gateway");
        if (gateway) {
            // The stand-alone gateway's own, whose class is in its project.
            settings.remove("onceguard.upstream");
        }
        Binder binder = new Binder(new MapConfigurationPropertySource(settings));
        binder.bind(
                "onceguard",
                Bindable.of(OnceguardProperties.class),
                new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
        binder.bind(GatewayProperties.PREFIX, GatewayProperties.class)
                .ifBound(properties -> assertThat(properties.getRoutes()).allMatch(route -> route.getFilters().stream()
                        .anyMatch(f -> "Idempotent".equals(f.getName()))));

        MockEnvironment environment = new MockEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("printed", settings));
        RouteRule.configured(environment, gateway ? RouteSettings::inGateway : UnaryOperator.identity());

        List<String> unknown = new ArrayList<>(settings.keySet());
        unknown.removeIf(name -> name.startsWith("onceguard.")
                || SPRING_PROPERTIES.contains(name.replaceFirst("\\[.*", ""))
                || isSetByATest(name));
        assertThat(unknown).as("unknown properties").isEmpty();
    }

    /** For a property whose description is not on this class path. */
    private static boolean isSetByATest(String name) {
        return Manual.files(".*\\.java", "stores/mongodb/src/test", "src/test/java/dev/onceguard/observe")
                .anyMatch(file -> read(file).contains("\"" + name + "="));
    }
}
