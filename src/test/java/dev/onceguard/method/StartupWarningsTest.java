package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.App;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@ExtendWith(OutputCaptureExtension.class)
class StartupWarningsTest {
    private static final String[] NO_WEB = {"spring.main.web-application-type=none", "onceguard.store=memory"};

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    @Test
    void thatCureWorks(CapturedOutput log) {
        try (App app = App.start(Cured.class, NO_WEB)) {
            assertThat(app.bean(Mails.class).send("1"))
                    .isEqualTo(app.bean(Mails.class).send("1"));
        }
        assertThat(log).doesNotContain("no effect");
    }

    @Test
    void callsOnThisAreNamedAndNoOthers(CapturedOutput log) {
        runner.withBean(Payments.class).run(context -> assertThat(context).hasNotFailed());
        assertThat(log)
                .contains(
                        "Payments.pay has no effect on the call from Base.template, Payments.both, Payments.direct,"
                                + " Payments.lambda, Payments.reference: ",
                        "IdempotencyGuard");
    }

    @Test
    void aCallOnThisRunsUnguarded() {
        runner.withBean(Reminders.class).run(context -> {
            Reminders mails = context.getBean(Reminders.class);

            assertThat(mails.send("1")).isEqualTo(mails.send("1")).isNotEqualTo(mails.resend("1"));
        });
    }

    @Test
    void beanMethodsThatShareATypeAreBothNamed(CapturedOutput log) {
        runner.withBean(Mails.class).withBean(Texts.class).run(context -> assertThat(context)
                .hasNotFailed());
        assertThat(log).contains("Mails.send and " + Texts.class.getName() + ".send share the business type notify");
    }

    @Test
    void handlersOverridesAndTwoBeansOfOneClassMayShareAType(CapturedOutput log) {
        runner.withBean("one", Mails.class)
                .withBean("two", Mails.class)
                .withBean(Routes.class)
                .withBean(Payments.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(log).doesNotContain("share the business type");
    }

    @ImportAutoConfiguration(OnceguardAutoConfiguration.class)
    @Import(Mails.class)
    static class Cured {}

    static class Mails {
        @Idempotent(value = "notify", key = "#id")
        public UUID send(String id) {
            return UUID.randomUUID();
        }
    }

    static class Reminders extends Mails {
        public UUID resend(String id) {
            return send(id);
        }
    }

    static class Texts {
        @Idempotent(value = "notify", key = "#id")
        public void send(String id) {}
    }

    @RestController
    static class Routes {
        @Idempotent("notify")
        @PostMapping("/mail")
        public void mail() {}
    }

    static class Base<T> {
        public void pay(T id) {}

        void template(T id) {
            pay(id);
        }
    }

    static class Payments extends Base<String> {
        Payments self;
        Supplier<Payments> provider;

        @Override
        @Idempotent(value = "pay", key = "#id")
        public void pay(String id) {
            super.pay(id);
        }

        void direct() {
            pay("1");
        }

        Runnable lambda() {
            return () -> pay("1");
        }

        Consumer<String> reference() {
            return this::pay;
        }

        void both() {
            self.pay("1");
            pay("2");
        }

        Consumer<String> throughProxies() {
            self.pay("1");
            provider.get().pay("2");
            return self::pay;
        }

        void throughAVariable() {
            Payments proxy = provider.get();
            proxy.pay("1");
            proxy.pay("2");
        }

        void throughAParameter(Payments proxy) {
            proxy.pay("1");
        }
    }

    /** Listeners are known by their names. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface RabbitListener {}

    interface Channel {}

    static class Queues {
        @Idempotent(value = "a", key = "#id")
        @RabbitListener
        public void byHand(String id, Channel channel) {}

        @Idempotent(value = "b", key = "#ids")
        @RabbitListener
        public void batch(List<String> ids) {}

        @Idempotent(value = "c", key = "#id")
        @RabbitListener
        public void plain(String id) {}

        @Idempotent(value = "d", key = "#ids")
        public void noListener(List<String> ids) {}
    }

    @Test
    void aListenerThatAcknowledgesOrTakesABatchIsNamedWithTheCure(CapturedOutput log) {
        runner.withBean(Queues.class).run(context -> assertThat(context).hasNotFailed());
        assertThat(log)
                .contains("byHand, which can acknowledge", "batch, which may take a batch", "a method of another bean")
                .doesNotContain("Queues.plain", "Queues.noListener");
    }
}
