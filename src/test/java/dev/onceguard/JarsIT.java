package dev.onceguard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.SharedRedis;
import java.io.IOException;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class JarsIT {
    private static final String BASE = System.getProperty("jar.base");

    private static List<String> entries(String file) throws IOException {
        try (JarFile jar = new JarFile(file)) {
            return jar.stream().map(JarEntry::getName).toList();
        }
    }

    @Test
    void theLibraryHoldsNothingOfTheService() throws IOException {
        assertThat(entries(BASE + ".jar"))
                .contains(
                        "dev/onceguard/TokenGenerator.class",
                        "dev/onceguard/client/IdempotentRetries.class",
                        "META-INF/spring-configuration-metadata.json")
                .allMatch(name -> name.startsWith("dev/") || name.startsWith("META-INF/"))
                .noneMatch(name -> name.startsWith("dev/onceguard/service"));
    }

    @Test
    @Tag("full")
    void theServiceJarHoldsNoRedisAndRunsOnAConfiguredOne() throws IOException {
        assertThat(entries(BASE + "-exec.jar"))
                .noneMatch(name -> name.matches(
                        ".*(embedded-redis|service/dev/|lombok|spring-webflux|reactor-netty|spring-cloud|kotlin).*"));
        try (AppProcess service = new AppProcess(
                List.of("-jar", BASE + "-exec.jar"), OnceguardApplication.class, SharedRedis.property())) {
            Call spend = TokenService.spend(service, TokenService.issue(service.ready()));
            assertThat(List.of(spend.outcome(), spend.outcome())).containsExactly("200", "409 duplicate");
        }
    }
}
