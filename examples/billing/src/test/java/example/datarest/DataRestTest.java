package example.datarest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIllegalStateException;

import dev.onceguard.testing.App;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.rest.webmvc.BasePathAwareController;
import org.springframework.data.rest.webmvc.config.RepositoryRestConfigurer;
import org.springframework.data.rest.webmvc.config.RepositoryRestMvcConfiguration;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;

/** Spring Data REST serves its paths through a handler mapping of its own, where the guard does not reach. */
class DataRestTest {
    private static App start(String excluded) {
        return App.start(
                Application.class,
                "onceguard.store=memory",
                "onceguard.routes[0].type=api",
                "onceguard.routes[0].paths=/api/**",
                "onceguard.routes[0].exclude=" + excluded);
    }

    @Test
    void whatARuleCoversOfItStopsStartUpUntilTheCureIsPasted() {
        String failure =
                catchIllegalStateException(() -> start("/api/login").close()).getMessage();
        assertThat(failure)
                .contains("covers the route /api/data/{repository}, which it cannot guard")
                .contains("covers the route /api/data/imports, which it cannot guard");

        try (App app = start(failure.substring(failure.lastIndexOf('=') + 1))) {
            assertThat(app.post("/api/data/notes").json("{\"text\":\"a\"}").outcome())
                    .isEqualTo("201");
            assertThat(app.post("/api/data/imports").outcome()).isEqualTo("202");
        }
    }

    @Test
    void excludingItsBasePathIsEnough() {
        try (App app = start("/api/data/**")) {
            assertThat(app.post("/api/data/imports").newKey().outcome()).isEqualTo("202");
        }
    }

    @EnableAutoConfiguration
    @Import({RepositoryRestMvcConfiguration.class, Imports.class})
    static class Application {
        @Bean
        RepositoryRestConfigurer basePath() {
            return RepositoryRestConfigurer.withConfig(config -> config.setBasePath("/api/data"));
        }
    }

    @BasePathAwareController
    static class Imports {
        @PostMapping("/imports")
        ResponseEntity<Void> post() {
            return ResponseEntity.accepted().build();
        }
    }
}
