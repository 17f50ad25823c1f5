package dev.onceguard.method;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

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
                        ((MethodInterceptor) advisor.getAdvice()).invoke(new DryRun(invocation));
                    } catch (ArgumentsValid expected) {
                        return;
                    }
                }
            }
        }
    }

    /** Ends the dry run before a return value is validated. */
    private static final class ArgumentsValid extends RuntimeException {
        private static final long serialVersionUID = 1L;

        ArgumentsValid() {
            super(null, null, false, false);
        }
    }

    private record DryRun(MethodInvocation real) implements MethodInvocation {
        @Override
        public Object proceed() {
            throw new ArgumentsValid();
        }

        @Override
        public Method getMethod() {
            return real.getMethod();
        }

        @Override
        public @Nullable Object[] getArguments() {
            return real.getArguments();
        }

        @Override
        public @Nullable Object getThis() {
            return real.getThis();
        }

        @Override
        public AccessibleObject getStaticPart() {
            return real.getStaticPart();
        }
    }
}
