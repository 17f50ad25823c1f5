package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Release;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.cmp.JarArchiveComparatorOptions.ClassPathMode;
import japicmp.filter.ClassFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import javassist.CtClass;
import javassist.CtField;
import javassist.CtMethod;
import javassist.Modifier;
import javassist.bytecode.AnnotationDefaultAttribute;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What was written against a released jar compiles, links and is configured alike on this one. */
@Tag("full")
@ParameterizedClass
@MethodSource("dev.onceguard.testing.Release#all")
class ReleasedApiIT {
    private static final String API_TYPES = "dev\\.onceguard\\.(((client|spi)\\.)?[^.]+|web\\.RefusalRenderer(\\$.+)?"
            + "|webflux\\.Reactive(CallerResolver|IdempotencyGuard|RefusalRenderer)(\\$.+)?)";
    private static final File CURRENT = new File(System.getProperty("jar.base") + ".jar");

    private final Release release;
    private final List<JApiClass> api;

    ReleasedApiIT(Release release) {
        this.release = release;
        api = compare(release);
    }

    /** The released public types of the API, each beside what it is now. */
    private static List<JApiClass> compare(Release release) {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.setClassPathMode(ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        options.setOldClassPath(List.of(release.classPath().split(File.pathSeparator)));
        options.setNewClassPath(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        ClassFilter isApi = type -> type.getName().matches(API_TYPES);
        options.getFilters().getIncludes().add(isApi);
        return new JarArchiveComparator(options)
                        .compare(
                                new JApiCmpArchive(release.jar().toFile(), "released"),
                                new JApiCmpArchive(CURRENT, "current"))
                        .stream()
                        .filter(type -> type.getOldClass()
                                .filter(old -> Modifier.isPublic(old.getModifiers()))
                                .isPresent())
                        .toList();
    }

    @Test
    void theApiIsBinaryAndSourceCompatible() {
        assertThat(api)
                .extracting(JApiClass::getFullyQualifiedName)
                .contains(
                        "dev.onceguard.Idempotent",
                        "dev.onceguard.IdempotencyGuard$Work",
                        "dev.onceguard.web.RefusalRenderer");
        if (!release.isBefore("0.2.0")) {
            assertThat(api)
                    .extracting(JApiClass::getFullyQualifiedName)
                    .contains(
                            "dev.onceguard.client.IdempotentRetries",
                            "dev.onceguard.client.OutcomeUnknownException",
                            "dev.onceguard.webflux.ReactiveCallerResolver",
                            "dev.onceguard.webflux.ReactiveIdempotencyGuard",
                            "dev.onceguard.webflux.ReactiveRefusalRenderer");
        }
        assertThat(api.stream().flatMap(type -> breaks(type).stream())).isEmpty();
    }

    private static List<String> breaks(JApiClass type) {
        String name = type.getFullyQualifiedName();
        // japicmp takes these for abstract methods that someone must implement.
        type.getMethods().stream()
                .filter(method -> method.getChangeStatus() == JApiChangeStatus.NEW
                        && defaultOf(method.getNewMethod()).isPresent())
                .forEach(method -> method.getCompatibilityChanges().clear());
        if (isCompatible(type)) {
            return List.of();
        }
        List<String> found = new ArrayList<>();
        found.add(name + " " + changes(type));
        Stream.of(type.getConstructors(), type.getMethods())
                .flatMap(List::stream)
                .filter(member -> !isCompatible(member))
                .forEach(member -> found.add(name + "#" + member.getName() + " " + changes(member)));
        return found;
    }

    private static List<String> changes(JApiCompatibility part) {
        return part.getCompatibilityChanges().stream()
                .map(change -> change.getType().name())
                .toList();
    }

    private static boolean isCompatible(JApiCompatibility part) {
        return part.isBinaryCompatible() && part.isSourceCompatible();
    }

    /** japicmp allows both, but a new constant breaks an exhaustive switch, and a new component a record pattern. */
    @Test
    void enumsKeepTheirConstantsAndRecordsTheirComponents() {
        assertThat(api.stream().filter(type -> !shape(type.getOldClass()).isEmpty()))
                .isNotEmpty()
                .allSatisfy(type -> assertThat(shape(type.getNewClass()))
                        .as(type.getFullyQualifiedName())
                        .isEqualTo(shape(type.getOldClass())));
    }

    private static List<String> shape(Optional<CtClass> type) {
        return type.stream()
                .flatMap(found -> Stream.of(found.getDeclaredFields()))
                .filter(field -> Modifier.isEnum(field.getModifiers()) || isComponent(field))
                .map(CtField::getName)
                .toList();
    }

    private static boolean isComponent(CtField field) {
        return field.getDeclaringClass().getClassFile2().getSuperclass().equals(Record.class.getName())
                && !Modifier.isStatic(field.getModifiers());
    }

    @Test
    void annotationAttributesKeepTheirDefaults() {
        List<JApiMethod> attributes = api.stream()
                .flatMap(type -> type.getMethods().stream())
                .filter(method -> defaultOf(method.getOldMethod()).isPresent())
                .toList();
        assertThat(attributes.stream().map(JApiMethod::getName)).contains("onCrash");
        for (JApiMethod attribute : attributes) {
            assertThat(defaultOf(attribute.getNewMethod()))
                    .as(attribute.getName())
                    .isEqualTo(defaultOf(attribute.getOldMethod()));
        }
    }

    private static Optional<String> defaultOf(Optional<CtMethod> attribute) {
        return attribute
                .map(method -> (AnnotationDefaultAttribute)
                        method.getMethodInfo2().getAttribute(AnnotationDefaultAttribute.tag))
                .map(found -> found.getDefaultValue().toString());
    }

    @Test
    void propertiesKeepTheirNamesAndDefaults() throws IOException {
        Map<String, String> released = defaults(release.jar().toFile());
        assertThat(released).containsEntry("onceguard.key-prefix", "\"idempotent:\"");
        assertThat(defaults(CURRENT)).containsAllEntriesOf(released);
    }

    private static Map<String, String> defaults(File file) throws IOException {
        try (JarFile jar = new JarFile(file)) {
            JsonNode metadata = JsonMapper.shared()
                    .readTree(jar.getInputStream(jar.getEntry("META-INF/spring-configuration-metadata.json")));
            Map<String, String> defaults = new TreeMap<>();
            for (JsonNode property : metadata.get("properties")) {
                defaults.put(
                        property.get("name").asString(),
                        property.path("defaultValue").toString());
            }
            return defaults;
        }
    }
}
