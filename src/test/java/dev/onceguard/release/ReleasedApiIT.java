package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Release;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.cmp.JarArchiveComparatorOptions.ClassPathMode;
import japicmp.filter.ClassFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import japicmp.model.JApiConstructor;
import japicmp.model.JApiField;
import japicmp.model.JApiMethod;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.JarFile;
import javassist.CtMember;
import javassist.CtMethod;
import javassist.Modifier;
import javassist.bytecode.AnnotationDefaultAttribute;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.util.StringUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A program that follows a release's user docs compiles, links and is configured alike on this version. All else is free. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasedApiIT {
    /** Such as "Operation.withRetention", "Steps" or "onceguard.lease". The changelog names each in backticks, with its step. */
    private static final Set<String> ACCEPTED_BREAKS =
            Set.of("Steps.remember", "Operations.finish", "onceguard.read-old-steps");

    /** The docs call every other class internal. */
    private static final String API_TYPES = "dev\\.onceguard\\.(((client|spi)\\.)?[^.]+|web\\.RefusalRenderer(\\$.+)?"
            + "|webflux\\.Reactive(CallerResolver|IdempotencyGuard|RefusalRenderer)(\\$.+)?)";

    private static final File CURRENT = new File(System.getProperty("jar.base") + ".jar");

    private final Set<String> held = new TreeSet<>();

    /** What has broken, each with the last release that shows it. */
    private final Map<String, String> breaks = new TreeMap<>();

    @BeforeAll
    void compareWithEachRelease() throws IOException {
        for (Release release : Release.all()) {
            UserDocs docs = UserDocs.of(release);
            for (JApiClass type : shownTypes(compare(release), docs)) {
                holdType(release, docs, type);
            }
            Map<String, String> current = defaults(CURRENT);
            defaults(release.jar().toFile()).forEach((property, value) -> {
                // Tables and YAML leave the prefix out.
                if (docs.show(property.substring(property.lastIndexOf('.') + 1))) {
                    hold(release, property, value.equals(current.get(property)));
                }
            });
        }
    }

    @Test
    void whatTheDocsShowIsHeld() {
        assertThat(List.of(
                        "Idempotent.onCrash",
                        "IdempotencyGuard.Work.run",
                        "Operation.withRetention",
                        "RefusalRenderer",
                        "RefusalCode.KEY_MISSING",
                        "OutcomeUnknownException.key",
                        "ReactiveIdempotencyGuard.blocking",
                        "RecordStore",
                        "new KeyStatus",
                        "onceguard.key-prefix"))
                .filteredOn(name -> !held.contains(name))
                .isEmpty();
        assertThat(held).doesNotContain("OutcomeUnknownException.keyWasGenerated", "new OutcomeUnknownException");
    }

    @Test
    void nothingBreaksButWhatIsAccepted() {
        assertThat(breaks).allSatisfy((name, release) -> assertThat(ACCEPTED_BREAKS)
                .as("%s, which the docs of %s show, is gone or has changed", name, release)
                .contains(name));
    }

    @Test
    void eachAcceptedBreakIsOneAndIsInTheChangelog() throws IOException {
        String changelog = Files.readString(Path.of("CHANGELOG.md"));
        assertThat(ACCEPTED_BREAKS.stream().filter(name -> !breaks.containsKey(name)))
                .as("accepted breaks that are none")
                .isEmpty();
        assertThat(ACCEPTED_BREAKS.stream().filter(name -> !changelog.contains("`" + name + "`")))
                .as("accepted breaks that CHANGELOG.md does not name")
                .isEmpty();
    }

    private void hold(Release release, String name, boolean kept) {
        held.add(name);
        if (!kept) {
            breaks.put(name, release.version());
        }
    }

    private void holdType(Release release, UserDocs docs, JApiClass type) {
        String name = nameOf(type);
        hold(release, name, type.getNewClass().isPresent() && keepsItsKind(type));
        if (type.getNewClass().isEmpty()) {
            return;
        }
        for (JApiMethod method : type.getMethods()) {
            Optional<String> value = defaultOf(method.getNewMethod());
            // japicmp takes a new attribute with a default for a method that someone must implement.
            boolean newDuty = method.getOldMethod().isEmpty() && value.isEmpty() && !isCompatible(method);
            if (isShown(method, docs) || newDuty) {
                Optional<String> released = defaultOf(method.getOldMethod());
                hold(
                        release,
                        name + "." + method.getName(),
                        isCompatible(method) && (released.isEmpty() || released.equals(value)));
            }
        }
        for (JApiConstructor constructor : type.getConstructors()) {
            if (isVisible(constructor.getOldConstructor()) && docs.show("new " + name)) {
                hold(release, "new " + name, isCompatible(constructor));
            }
        }
        for (JApiField field : type.getFields()) {
            // The docs spell a refusal's code as its JSON does.
            if (isVisible(field.getOldFieldOptional())
                    && (docs.show(field.getName()) || docs.show(field.getName().toLowerCase(Locale.ROOT)))) {
                hold(release, name + "." + field.getName(), isCompatible(field));
            }
        }
    }

    /** The type's own changes, such as a lost modifier or supertype, without those of its members. */
    private static boolean keepsItsKind(JApiClass type) {
        List<JApiCompatibility> parts = new ArrayList<>(List.of(type, type.getSuperclass()));
        parts.addAll(type.getInterfaces());
        return parts.stream()
                .flatMap(part -> part.getCompatibilityChanges().stream())
                .map(change -> change.getType())
                .allMatch(ReleasedApiIT::isHarmless);
    }

    private static boolean isHarmless(JApiCompatibilityChangeType change) {
        return change.isBinaryCompatible() && change.isSourceCompatible();
    }

    private static boolean isCompatible(JApiCompatibility part) {
        return part.isBinaryCompatible() && part.isSourceCompatible();
    }

    /** Those that the docs name, and those that a program meets unnamed: as the result or the lambda of a method that they show. */
    private static List<JApiClass> shownTypes(List<JApiClass> api, UserDocs docs) {
        List<JApiClass> shown = new ArrayList<>(api.stream()
                .filter(type -> docs.show(nameOf(type).replaceAll(".*\\.", "")))
                .toList());
        for (int i = 0; i < shown.size(); i++) {
            List<String> signatures = shown.get(i).getMethods().stream()
                    .filter(method -> isShown(method, docs))
                    .map(method -> method.getOldMethod().orElseThrow())
                    .map(method -> method.getSignature() + method.getGenericSignature())
                    .toList();
            for (JApiClass type : api) {
                String descriptor = "L" + type.getFullyQualifiedName().replace('.', '/') + ";";
                if (!shown.contains(type) && signatures.stream().anyMatch(text -> text.contains(descriptor))) {
                    shown.add(type);
                }
            }
        }
        return shown;
    }

    /** The docs show a lambda's method and an annotation's value unnamed, and withRetention as retention. */
    private static boolean isShown(JApiMethod method, UserDocs docs) {
        List<JApiMethod> toImplement = method.getjApiClass().getMethods().stream()
                .filter(each -> each.getOldMethod()
                        .filter(old -> Modifier.isAbstract(old.getModifiers()))
                        .isPresent())
                .toList();
        return isVisible(method.getOldMethod())
                && (docs.show(method.getName())
                        || docs.show(StringUtils.uncapitalize(method.getName().replaceFirst("^with", "")))
                        || toImplement.equals(List.of(method))
                        || (toImplement.contains(method) && method.getName().equals("value")));
    }

    private static boolean isVisible(Optional<? extends CtMember> member) {
        return member.map(CtMember::getModifiers)
                .filter(modifiers -> Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers))
                .isPresent();
    }

    private static String nameOf(JApiClass type) {
        return type.getFullyQualifiedName().replaceAll(".*\\.", "").replace('$', '.');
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

    private static Optional<String> defaultOf(Optional<CtMethod> attribute) {
        return attribute
                .map(method -> (AnnotationDefaultAttribute)
                        method.getMethodInfo2().getAttribute(AnnotationDefaultAttribute.tag))
                .map(found -> found.getDefaultValue().toString());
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
