package example.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.asm.ClassReader;

/** The library is compiled against one Spring Boot. On this one, no line of it may throw a {@code NoSuchMethodError}. */
class LinkageTest {
    /** The library's own classes count too, for the members that they inherit. */
    private static final String CHECKED = "(org/springframework|reactor|io/micrometer|dev/onceguard)/.*";

    /** The gateway brings its own Spring Boot. The health indicator and the context's values are used only where their packages are. */
    private static final String OPTIONAL = "(org/springframework/(cloud|boot/health)|io/micrometer/context)/.*";

    /** Only its own override calls it, and an older container never calls that. */
    private static final String SERVLET_6_1 = "sendRedirect(Ljava/lang/String;IZ)V";

    /** Where this is missing, before Boot 4.1, the library does not enter its {@code JedisDriver}. */
    private static final String JEDIS_GATE =
            "org/springframework/data/redis/connection/jedis/JedisClientBuilderCustomizer";

    private final Linker linker = new Linker();

    @Test
    void everyMethodAndFieldThatTheLibraryUsesIsThere() throws Exception {
        List<Reference> references = referencesOfTheLibrary().stream()
                .filter(reference -> reference.owner().matches(CHECKED))
                .filter(reference -> !reference.owner().matches(OPTIONAL) || linker.has(reference.owner()))
                .filter(reference -> !reference.user().endsWith("/JedisDriver") || linker.has(JEDIS_GATE))
                .filter(reference -> !SERVLET_6_1.equals(reference.name() + reference.descriptor()))
                .toList();

        assertThat(references.stream().map(Reference::owner))
                .contains("org/springframework/http/HttpHeaders", "reactor/core/publisher/Mono");
        assertThat(references.stream()
                        .filter(linker::isBroken)
                        .map(Reference::toString)
                        .sorted())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "org/springframework/http/HttpHeaders, getContentLength, ()J, false",
        "org/springframework/http/HttpHeaders, getContentLength, ()I, true",
        "org/springframework/http/HttpHeaders, ACCEPT, Ljava/lang/String;, false",
        "org/springframework/http/HttpHeaders, DECLINE, Ljava/lang/String;, true",
        "org/springframework/http/MediaType, getSubtype, ()Ljava/lang/String;, false",
        "org/springframework/http/MediaType, <init>, ()V, true",
        "org/springframework/http/Absent, <init>, ()V, true",
        "org/springframework/absent/Absent, <init>, ()V, true"
    })
    void theLinkerTellsABrokenReferenceFromASoundOne(String owner, String name, String descriptor, boolean broken) {
        assertThat(linker.isBroken(new Reference("test", owner, name, descriptor)))
                .isEqualTo(broken);
    }

    private static List<Reference> referencesOfTheLibrary() throws IOException, URISyntaxException {
        List<Reference> references = new ArrayList<>();
        try (JarFile jar = new JarFile(new File(Idempotent.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI()))) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().endsWith(".class")) {
                    references.addAll(Reference.allIn(new ClassReader(jar.getInputStream(entry))));
                }
            }
        }
        return references;
    }
}
