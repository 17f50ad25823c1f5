package dev.onceguard.engine;

import dev.onceguard.spi.RecordStore;
import dev.onceguard.testing.App;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.context.support.GenericApplicationContext;

/** Starts the applications of these tests, with short times. */
final class Instances {
    static final Duration LEASE = Duration.ofSeconds(2);

    /** The retention of the types whose names end in {@code -brief}. */
    static final Duration BRIEF = Duration.ofSeconds(4);

    /** By then the background has taken up whatever a silent instance left: a lease, the first pause of 1 s, and a few looks. */
    static final Duration TAKEOVER = LEASE.plusSeconds(2);

    private Instances() {}

    /** One at a time, since each sets the JVM's logging up. With no link, nothing comes between it and its store. */
    static synchronized App start(Class<?> source, Site site, Link link, String... more) {
        SpringApplication application = new SpringApplication(source);
        application.addInitializers((GenericApplicationContext context) -> {
            site.own().ifPresent(store -> context.registerBean(RecordStore.class, () -> store));
            context.getBeanFactory().addBeanPostProcessor(new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object bean, String name) {
                    return link == null ? bean : site.tap(bean, link);
                }
            });
        });
        return App.start(application, source, properties(site.properties(), more));
    }

    static String[] properties(List<String> store, String... more) {
        List<String> usual = List.of(
                "onceguard.lease=" + LEASE,
                "onceguard.store-timeout=20s",
                "onceguard.status-path=/status",
                "test.brief=" + BRIEF,
                "test.wait=1s",
                "logging.level.org.apache.catalina=OFF",
                "management.endpoints.web.exposure.include=onceguard",
                "management.endpoint.onceguard.access=unrestricted");
        return Stream.of(usual, store, List.of(more)).flatMap(List::stream).toArray(String[]::new);
    }
}
