package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.AopContext;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.convert.converter.Converter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

class StartupSelfCallsTest {
    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class, AopAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    private final WebApplicationContextRunner routed = runner.withUserConfiguration(Mvc.class)
            .withPropertyValues("onceguard.routes[0].paths=/api/**", "onceguard.routes[0].type=api");

    @Test
    void everyCallOnThisIsNamedWithTheCure() {
        runner.withBean(Mistaken.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll(
                        "Mistaken.pay cannot take effect on the call from Base.template, Batches.payAll,"
                                + " Mistaken.afterAProxy, Mistaken.amongNumbers, Mistaken.anonymous, Mistaken.direct,"
                                + " Mistaken.inACatch, Mistaken.inner, Mistaken.innerOfInner, Mistaken.lambda,"
                                + " Mistaken.nested, Mistaken.reference, Mistaken.start, Mistaken.throughAHelper,"
                                + " Mistaken.throughAVariable, Mistaken.withAProxyAsArgument,"
                                + " the constructor of Mistaken: ",
                        "\"@Lazy @Autowired Mistaken self;\" and call self.pay("));
    }

    static class Converts implements Converter<String, String> {
        @Override
        @Idempotent(value = "convert", key = "#p0")
        public String convert(String source) {
            return source;
        }
    }

    @Test
    void aLibrarysDefaultMethodIsNotTheBeansOwn() {
        runner.withBean(Converts.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void anInheritedAnnotationIsBypassedBySuperToo() {
        runner.withBean(Resender.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContaining("Resender.send cannot take effect on the call from Resender.resend: "));
    }

    @Test
    void callsThatAreGuardedStartAndRunOnce() {
        runner.withBean(Sound.class).withBean(Listener.class).run(context -> {
            Sound mails = context.getBean(Sound.class);

            assertThat(List.of(
                            mails.throughSelf("1"),
                            mails.throughAProvider("1"),
                            mails.selfOrThis("1"),
                            mails.reference().apply("1"),
                            mails.nested("1").get(),
                            mails.wrapped("1"),
                            mails.wrappedInAClass("1"),
                            mails.onAnother(mails, "1"),
                            mails.onTheProxy("1")))
                    .containsOnly(mails.send("1"));
        });
    }

    @Test
    void onlyAGuardedHandlerMayCallAnother() {
        routed.withBean(Handlers.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll(
                        "Handlers.pay cannot take effect on the call from Handlers.outsideTheRule, Handlers.read: ",
                        "Put @Idempotent(\"pay\") on the calling handler",
                        "Handlers.mail cannot take effect on the call from Handlers.annotated: "));
    }

    @Test
    void aControllerThatIsGuardedAsAWholeMayCallItsHandlers() {
        routed.withBean(Owners.class).run(context -> assertThat(context).hasNotFailed());
    }

    @EnableWebMvc
    static class Mvc {}

    static class Base<T> {
        public void pay(T id) {}

        void template(T id) {
            pay(id);
        }

        void replaced(T id) {
            pay(id);
        }
    }

    interface Batches {
        void pay(String id);

        default void payAll(List<String> ids) {
            ids.forEach(this::pay);
        }
    }

    static class Mistaken extends Base<String> implements Batches {
        final Runnable field = () -> pay("1");
        Mistaken self;

        @Override
        @Idempotent(value = "pay", key = "#id")
        public void pay(String id) {
            super.pay(id);
        }

        @Override
        void replaced(String id) {}

        @PostConstruct
        @SuppressWarnings("UnusedMethod")
        private void start() {
            pay("1");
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

        void afterAProxy() {
            self.direct();
            pay("1");
        }

        void withAProxyAsArgument(Mistaken proxy) {
            pay(proxy.toString());
        }

        void throughAVariable(boolean now) {
            Object same = this;
            while (now) {
                ((Batches) same).pay("1");
            }
        }

        void amongNumbers(long a, double b, long[] c, int d) {
            pay(d > 0 ? "n" + ((c[d] += a << 2) * b) : String.valueOf(a < c.length ? (float) b : -d));
        }

        void inACatch(String id) {
            try {
                self.pay(id);
            } catch (RuntimeException e) {
                pay(id);
            }
        }

        void throughAHelper() {
            help(1, this);
        }

        private static void help(long times, Mistaken bean) {
            bean.pay("n" + times);
        }

        Runnable anonymous() {
            return new Runnable() {
                @Override
                public void run() {
                    pay("1");
                }
            };
        }

        void inner() {
            new Inner().go();
        }

        Object innerOfInner() {
            return new Middle();
        }

        Runnable nested() {
            return new Nested(this);
        }

        class Inner {
            private void go() {
                pay("1");
            }
        }

        class Middle {
            Object next() {
                return new Object() {
                    @Override
                    public String toString() {
                        pay("1");
                        return "";
                    }
                };
            }
        }

        record Nested(Mistaken bean) implements Runnable {
            @Override
            public void run() {
                bean.pay("1");
            }
        }
    }

    static class Mails {
        @Idempotent(value = "send", key = "#id")
        public UUID send(String id) {
            return UUID.randomUUID();
        }
    }

    static class Resender extends Mails {
        UUID resend(String id) {
            return super.send(id);
        }
    }

    static class Sound extends Mails {
        @Lazy
        @Autowired
        Sound self;

        @Autowired
        ObjectProvider<Sound> provider;

        @Autowired
        IdempotencyGuard guard;

        @Override
        public UUID send(String id) {
            Supplier<UUID> inherited = () -> super.send(id);
            return id.isEmpty() ? super.send(id) : inherited.get();
        }

        UUID send(int id) {
            return new UUID(id, id);
        }

        UUID overload() {
            return send(1);
        }

        UUID throughSelf(String id) {
            return self.send(same(id));
        }

        String same(String id) {
            return id;
        }

        UUID throughAProvider(String id) {
            Sound proxy = provider.getObject();
            proxy.send(id);
            return proxy.send(id);
        }

        UUID throughTheContext(String id) {
            return ((Sound) AopContext.currentProxy()).send(id);
        }

        UUID selfOrThis(String id) {
            return (self == null ? this : self).send(id);
        }

        Function<String, UUID> reference() {
            return self::send;
        }

        Supplier<UUID> nested(String id) {
            return new Later(this, self, id);
        }

        UUID onAnother(Sound other, String id) {
            return other.send(id);
        }

        UUID wrapped(String id) {
            return guard.run(Operation.of("send", id), UUID.class, attempt -> send(id))
                    .value();
        }

        UUID wrappedInAClass(String id) {
            return guard.run(Operation.of("send", id), UUID.class, new IdempotencyGuard.Work<UUID, RuntimeException>() {
                        @Override
                        public UUID run(Attempt attempt) {
                            return send(id);
                        }
                    })
                    .value();
        }

        /** A proxy cannot pass it on, so here {@code this} is the proxy. */
        final UUID onTheProxy(String id) {
            return send(id);
        }

        record Later(Sound bean, Sound proxy, String id) implements Supplier<UUID> {
            @Override
            public UUID get() {
                return proxy.send(bean.same(id));
            }
        }
    }

    /** It has a bridge method, and inherits {@code andThen}. */
    static class Listener implements Consumer<String> {
        @Override
        @Idempotent(value = "accept", key = "#id")
        public void accept(String id) {}
    }

    @RestController
    static class Handlers {
        @Idempotent("pay")
        @PostMapping("/pay")
        void pay() {}

        @Idempotent(value = "mail", key = "#id")
        void mail(String id) {}

        @Idempotent("pay")
        @PostMapping("/old/pay")
        void annotated() {
            helper();
            mail("1");
        }

        private void helper() {
            pay();
        }

        @PostMapping("/api/pay")
        void underTheRule() {
            pay();
        }

        @PostMapping("/other/pay")
        void outsideTheRule() {
            pay();
        }

        @GetMapping("/api/pay")
        void read() {
            pay();
        }
    }

    @RestController
    @Idempotent("owners")
    static class Owners {
        @GetMapping("/owners")
        void form() {
            search();
        }

        @PostMapping("/owners/search")
        void search() {}

        @PostMapping("/owners")
        void create() {
            form();
            register();
        }

        @Idempotent("register")
        @PostMapping("/register")
        void register() {}
    }
}
