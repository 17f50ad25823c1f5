package example.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** An application's own check of permissions must not be skipped by a replay. JPA brings AspectJ, which the library's tests lack. */
class AspectsTest {
    private static final String REFUND = "execution(* refund(..))";

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory")
            .withBean(Refunds.class);

    static class Refunds {
        @Idempotent(value = "refund", key = "#order")
        public String refund(String order, String user) {
            return "refunded by " + user;
        }

        public void list() {}
    }

    @Aspect
    static class PermissionAspect {
        @Before(REFUND + " && args(*, user)")
        public void check(String user) {
            if (!user.equals("ann")) {
                throw new SecurityException();
            }
        }
    }

    @Aspect
    @Order(0)
    static class EarlyPermissionAspect extends PermissionAspect {}

    @Aspect
    @Order(Ordered.LOWEST_PRECEDENCE)
    static class LoginBonusAspect {
        @Before(REFUND)
        public void grant() {}
    }

    @Aspect
    static class LogAspect {
        @Before(REFUND)
        public void logInfo() {}

        @Before("execution(* list())")
        public void requireRole() {}
    }

    static class AuthorizationInterceptor implements MethodInterceptor {
        @Override
        public Object invoke(MethodInvocation call) throws Throwable {
            return call.proceed();
        }
    }

    @Test
    void aCheckWithNoOrderStopsStartUp() {
        runner.withBean(PermissionAspect.class).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll("Refunds.refund", "PermissionAspect.check", "@Order(0)"));
    }

    static class OrderedInVain {
        @Bean
        @Order(0)
        PermissionAspect permissions() {
            return new PermissionAspect();
        }
    }

    @Test
    void soDoesOneWhoseOrderSpringIgnores() {
        runner.withUserConfiguration(OrderedInVain.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("an aspect's class"));
    }

    @Test
    void soDoesAPlainAdvisor() {
        runner.withBean(
                        Advisor.class,
                        () -> new DefaultPointcutAdvisor(
                                AnnotationMatchingPointcut.forMethodAnnotation(Idempotent.class),
                                new AuthorizationInterceptor()))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("AuthorizationInterceptor"));
    }

    @Test
    void withAnOrderItTurnsARepeatAway() {
        runner.withBean(EarlyPermissionAspect.class).run(context -> {
            Refunds refunds = context.getBean(Refunds.class);

            assertThat(refunds.refund("1", "ann")).isEqualTo("refunded by ann");
            assertThatThrownBy(() -> refunds.refund("1", "bob")).isInstanceOf(SecurityException.class);
        });
    }

    @Test
    void otherAdviceAndACheckOfAnUnguardedMethodAreLeftAlone() {
        runner.withBean(LogAspect.class).withBean(LoginBonusAspect.class).run(context -> assertThat(context)
                .hasNotFailed());
    }
}
