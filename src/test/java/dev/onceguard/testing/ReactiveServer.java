package dev.onceguard.testing;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.EnvironmentAware;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Import it to run WebFlux on the server that {@link #properties} names. It finds that in Boot 3's package or in Boot 4's. */
public final class ReactiveServer implements ImportSelector, EnvironmentAware {
    private static final Map<String, List<String>> FACTORIES = Map.of(
            "netty",
            List.of("reactor.netty.NettyReactiveWebServerFactory", "web.embedded.netty.NettyReactiveWebServerFactory"),
            "tomcat",
            List.of(
                    "tomcat.reactive.TomcatReactiveWebServerFactory",
                    "web.embedded.tomcat.TomcatReactiveWebServerFactory"));

    private String server;

    /** The server is netty or tomcat. */
    public static String[] properties(String server, String... more) {
        return Stream.concat(
                        Stream.of("spring.main.web-application-type=reactive", "test.server=" + server),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    @Override
    public void setEnvironment(Environment environment) {
        server = environment.getRequiredProperty("test.server");
    }

    @Override
    public String[] selectImports(AnnotationMetadata importer) {
        return new String[] {
            FACTORIES.get(server).stream()
                    .map(name -> "org.springframework.boot." + name)
                    .filter(name -> ClassUtils.isPresent(name, null))
                    .findFirst()
                    .orElseThrow()
        };
    }
}
