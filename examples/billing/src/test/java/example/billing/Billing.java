package example.billing;

import dev.onceguard.testing.App;
import java.util.stream.Stream;

/** Starts the application with its own properties file, on a pool of four connections. */
final class Billing {
    static final String SECRET = "only-for-tests";

    private Billing() {}

    static App start(Class<?> source, String... properties) {
        Stream<String> common = Stream.of(
                "spring.config.name=application",
                "spring.datasource.hikari.maximum-pool-size=4",
                "billing.webhook-secret=" + SECRET);
        return App.start(source, Stream.concat(common, Stream.of(properties)).toArray(String[]::new));
    }
}
