package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.config.annotation.PathMatchConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** A rule makes no proxy of a controller that a proxy would break. */
@ExtendWith(OutputCaptureExtension.class)
@SuppressWarnings("UnusedMethod") // Spring calls them.
@Tag("full")
class ControllerProxyTest {
    @AutoClose
    private static App app;

    private static String startUp;

    @BeforeAll
    static void start(CapturedOutput output) {
        app = App.start(
                Controllers.class,
                "onceguard.store=memory",
                "onceguard.routes[0].type=api",
                "onceguard.routes[0].paths=/api/**");
        startUp = output.getAll();
    }

    @ParameterizedTest
    @ValueSource(classes = {Listening.class, AfterCommit.class, Ticking.class, Running.class})
    void springStillCallsAControllerOutsideTheRule(Class<? extends Counting> type) {
        Counting controller = app.bean(type);
        assertThat(AopUtils.isAopProxy(controller)).isFalse();
        await().until(() -> controller.calls.get() > 0);
        assertThat(startUp).doesNotContain(type.getName());
    }

    @Test
    void oneThatTheRuleCoversStopsStartUpWithTheMethodInItsWay() {
        assertThatThrownBy(() -> App.start(
                                Controllers.class,
                                "onceguard.store=memory",
                                "onceguard.routes[0].type=api",
                                "onceguard.routes[0].paths=/listening")
                        .close())
                .hasMessageFindingMatch("Listening.post, which it cannot guard: .*Listening.refreshed");
    }

    @Test
    void methodsThatNobodyCallsOnTheProxyAreNoObstacle() {
        Call call = app.post("/api/prefixed").newKey();
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("200", "200 replay");
    }

    @EnableAutoConfiguration
    @EnableScheduling
    @Import({Listening.class, AfterCommit.class, Ticking.class, Running.class, Prefixed.class})
    static class Controllers implements WebMvcConfigurer {
        @Override
        public void configurePathMatch(PathMatchConfigurer paths) {
            paths.addPathPrefix("/api", Prefixed.class::equals);
        }
    }

    /** One of the application's own. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Audited {}

    static class Counting {
        final AtomicInteger calls = new AtomicInteger();
    }

    @RestController
    static class Listening extends Counting {
        @PostMapping("/listening")
        void post() {}

        @EventListener(ContextRefreshedEvent.class)
        private void refreshed() {
            calls.incrementAndGet();
        }
    }

    @RestController
    static class AfterCommit extends Counting {
        @PostMapping("/after-commit")
        void post() {}

        @TransactionalEventListener(value = ContextRefreshedEvent.class, fallbackExecution = true)
        final void refreshed() {
            calls.incrementAndGet();
        }
    }

    @RestController
    static class Ticking extends Counting {
        @PostMapping("/ticking")
        void post() {}

        @Scheduled(fixedDelay = 60_000)
        @Scheduled(fixedDelay = 90_000)
        private void tick() {
            calls.incrementAndGet();
        }
    }

    @RestController
    static class Running extends Counting implements CommandLineRunner {
        @PostMapping("/running")
        void post() {}

        @Override
        public final void run(String... arguments) {
            calls.incrementAndGet();
        }
    }

    @RestController
    static class Prefixed extends Counting {
        @PostMapping("/prefixed")
        int post() {
            return count();
        }

        @Autowired
        private void inject() {
            count();
        }

        @PostConstruct
        private void start() {
            count();
        }

        @Audited
        @Transactional
        protected final int count() {
            return calls.incrementAndGet();
        }
    }
}
