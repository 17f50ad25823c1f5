package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.annotation.ApplicationScope;
import org.springframework.web.context.annotation.RequestScope;

class StartupSharedTypesTest {
    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    @Test
    void beanMethodsThatShareATypeAreNamedUnlessEachSaysSo() {
        runner.withBean(Orders.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll("Orders.charge", "Orders.ship", "business type order", "shared = true"));
    }

    @Test
    void soAreTwoBeansOfOneClass() {
        runner.withBean("one", Mails.class).withBean("two", Mails.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll("Mails.send of the bean 'one'", "Mails.send of the bean 'two'"));
    }

    @Test
    void methodsThatSaySoAreOneOperation() {
        runner.withBean("one", Notices.class).withBean("two", Notices.class).run(context -> assertThat(
                        context.getBean("one", Notices.class).mail("1"))
                .isEqualTo(context.getBean("two", Notices.class).text("1")));
    }

    @Test
    void handlersMayShareATypeAndAScopedBeanIsOneBean() {
        runner.withUserConfiguration(Routes.class, Mails.class, Scoped.class)
                .run(context -> assertThat(context.getBeanDefinitionNames())
                        .contains("scopedTarget.startupSharedTypesTest.Scoped"));
    }

    @Test
    void aTypeWithFinishWithinHasOneMethod() {
        runner.withBean(Checkouts.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll("Checkouts.again", "Checkouts.checkout", "finishWithin has one method"));
    }

    @Test
    void finishWithinIsCheckedBehindAScopedProxy() {
        runner.withUserConfiguration(Lasting.class)
                .run(context -> assertThat(context).hasNotFailed());
        runner.withUserConfiguration(Fleeting.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("Make it a singleton"));
    }

    static class Orders {
        @Idempotent(value = "order", key = "#id", shared = true)
        public void charge(String id) {}

        @Idempotent(value = "order", key = "#id")
        public void ship(String id) {}
    }

    static class Mails {
        @Idempotent(value = "notify", key = "#id")
        public void send(String id) {}
    }

    static class Notices {
        @Idempotent(value = "notify", key = "#id", shared = true)
        public UUID mail(String id) {
            return UUID.randomUUID();
        }

        @Idempotent(value = "notify", key = "#id", shared = true)
        public UUID text(String id) {
            return UUID.randomUUID();
        }

        @Idempotent(value = "notify", debounce = "1s")
        public void ring(String id) {}
    }

    @RestController
    static class Routes {
        @Idempotent("notify")
        @PostMapping("/mail")
        public void mail() {}

        @Idempotent("notify")
        @PostMapping("/text")
        public void text() {}
    }

    @RequestScope
    static class Scoped {
        @Idempotent(value = "scoped", key = "#id")
        public void send(String id) {}
    }

    @RestController
    static class Checkouts {
        @Idempotent(value = "checkout", finishWithin = "1h")
        @PostMapping("/checkout")
        public void checkout() {}

        @Idempotent(value = "checkout", shared = true)
        @PostMapping("/again")
        public void again() {}
    }

    @ApplicationScope
    static class Lasting {
        @Idempotent(value = "checkout", key = "#id", finishWithin = "1h")
        public void checkout(String id) {}
    }

    @RequestScope
    static class Fleeting {
        @Idempotent(value = "checkout", key = "#id", finishWithin = "1h")
        public void checkout(String id) {}
    }
}
