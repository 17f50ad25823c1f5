package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.store.PrivateField;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.ClassUtils;

/** The hints that Spring's ahead-of-time processing gives for a small application. */
class AotTest {
    private static final RuntimeHints HINTS = process();

    private static RuntimeHints process() {
        DefaultGenerationContext generation = new DefaultGenerationContext(
                new NameGenerator(ClassName.get(Application.class)), new InMemoryGeneratedFiles());
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.register(Application.class);
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }
        generation.writeGeneratedContent();
        return generation.getRuntimeHints();
    }

    private static List<Path> libraryFiles(String root) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(root, "dev"))) {
            return files.filter(Files::isRegularFile)
                    .filter(file -> !file.startsWith(Path.of(root, "dev/onceguard/service")))
                    .toList();
        }
    }

    @Test
    void everyResourceIsKept() throws IOException {
        assertThat(libraryFiles("src/main/resources"))
                .map(file -> Path.of("src/main/resources")
                        .relativize(file)
                        .toString()
                        .replace('\\', '/'))
                .isNotEmpty()
                .allMatch(name ->
                        RuntimeHintsPredicates.resource().forResource(name).test(HINTS));
        assertThat(RuntimeHintsPredicates.resource().forBundle("dev.onceguard.http.refusals"))
                .accepts(HINTS);
    }

    /** Only the Kotlin example has Kotlin's classes. */
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "KOTLIN_.*")
    void everyPrivateFieldIsKept(PrivateField field) throws Exception {
        Class<?> owner = Class.forName((String) ReflectionTestUtils.getField(field, "ownerName"));
        String name = (String) ReflectionTestUtils.getField(field, "field");
        assertThat(RuntimeHintsPredicates.reflection().onFieldAccess(owner.getDeclaredField(name)))
                .accepts(HINTS);
    }

    @Test
    void everyClassThatIsLookedForIsKept() throws Exception {
        Pattern lookUp = Pattern.compile("(?:isPresent|present|has)\\(\\s*(?:beans, )?\"([\\w.]+)\"");
        List<String> names = new ArrayList<>();
        for (Path file : libraryFiles("src/main/java")) {
            lookUp.matcher(Files.readString(file)).results().forEach(found -> names.add(found.group(1)));
        }
        assertThat(names)
                .filteredOn(name -> ClassUtils.isPresent(name, null))
                .isNotEmpty()
                .allMatch(name -> RuntimeHintsPredicates.reflection()
                        .onType(ClassUtils.resolveClassName(name, null))
                        .test(HINTS));
    }

    @Test
    void theResponseCanBeProxied() {
        assertThat(RuntimeHintsPredicates.proxies().forInterfaces(HttpServletResponse.class))
                .accepts(HINTS);
    }

    @Test
    void aGuardedMethodsArgumentAndResultCanBeBound() {
        assertThat(RuntimeHintsPredicates.reflection().onMethodInvocation(Order.class, "id"))
                .accepts(HINTS);
        assertThat(RuntimeHintsPredicates.reflection().onMethodInvocation(Receipt.class, "number"))
                .accepts(HINTS);
    }

    record Order(String id) {}

    record Receipt(int number) {}

    @ImportAutoConfiguration(OnceguardAutoConfiguration.class)
    static class Application {
        @Idempotent(value = "pay", key = "#order.id")
        public CompletableFuture<Receipt> pay(Order order) {
            return CompletableFuture.completedFuture(new Receipt(1));
        }
    }
}
