package dev.onceguard.mongodb;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** An application whose effects are counted by {@link Job}, which the guard knows nothing of. */
@EnableAutoConfiguration
@RestController
public class ShopApp {
    static final String CARD = "4111-1111-1111-1111";

    private final Steps steps;
    private final TokenGenerator tokens;

    ShopApp(Steps steps, TokenGenerator tokens) {
        this.steps = steps;
        this.tokens = tokens;
    }

    static App start(String uri, String... more) {
        Stream<String> usual = Stream.of(
                "onceguard.store=MongoDB",
                (isBoot3() ? "spring.data.mongodb.uri=" : "spring.mongodb.uri=") + uri,
                "management.endpoints.web.exposure.include=onceguard,health",
                "management.endpoint.onceguard.access=unrestricted",
                "management.endpoint.health.show-details=always");
        return App.start(ShopApp.class, Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    }

    static boolean isBoot3() {
        return SpringBootVersion.getVersion().startsWith("3.");
    }

    @Idempotent(value = "order", noRetryFor = UncheckedIOException.class)
    @PostMapping("/orders")
    public String order(
            @RequestHeader("Job") String job, @RequestHeader(name = "Script", required = false) String script) {
        return CARD + " " + Job.named(job).run(script);
    }

    @PostMapping("/tokens")
    public String token() {
        return tokens.generatorToken("vote").token();
    }

    @Idempotent(value = "vote", token = true)
    @PostMapping("/votes")
    public String vote(@RequestHeader("Job") String job) {
        return "vote " + Job.named(job).run("");
    }

    @Idempotent("checkout")
    @PostMapping("/checkout")
    public String checkout(
            @RequestHeader("Job") String job, @RequestHeader(name = "Script", required = false) String script) {
        int charge = steps.run(
                Step.of("charge", Integer.class), attempt -> Job.named(job).run(""));
        Job.named(job + "/save").run(script);
        return "charge " + charge;
    }

    @ExceptionHandler({IllegalStateException.class, UncheckedIOException.class})
    @ResponseStatus(HttpStatus.INTERNAL_SERVER_ERROR)
    String failed() {
        return "failed";
    }
}
