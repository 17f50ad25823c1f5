package dev.onceguard.method;

import java.util.List;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/**
 * Checks the arguments of a {@code @Validated} bean before the claim. Spring appends that validation to a proxy after
 * every ordered advisor, so no order can put the guard behind it.
 */
final class EarlyValidation {
    private static final String INTERCEPTOR =
            "org.springframework.validation.beanvalidation.MethodValidationInterceptor";

    private EarlyValidation() {}

    static void run(MethodInvocation invocation) throws Throwable {
        if (invocation instanceof ProxyMethodInvocation call && call.getProxy() instanceof Advised proxy) {
            for (Advisor advisor : proxy.getAdvisors()) {
                if (advisor.getAdvice().getClass().getName().equals(INTERCEPTOR)) {
                    try {
                        dryRun(call, advisor.getAdvice());
                    } catch (ArgumentsValid expected) {
                        return;
                    }
                }
            }
        }
    }

    private static void dryRun(ProxyMethodInvocation call, Advice validation) throws Throwable {
        new ReflectiveMethodInvocation(
                call.getProxy(), call.getThis(), call.getMethod(), call.getArguments(), null, List.of(validation)) {
            @Override
            protected Object invokeJoinpoint() {
                throw new ArgumentsValid();
            }
        }.proceed();
    }

    /** Ends the dry run before a return value is validated. */
    private static final class ArgumentsValid extends RuntimeException {
        private static final long serialVersionUID = 1L;

        ArgumentsValid() {
            super(null, null, false, false);
        }
    }
}
