package dev.onceguard.method;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AspectJPrecedenceInformation;
import org.springframework.aop.aspectj.InstantiationModelAwarePointcutAdvisor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.OrderUtils;

/**
 * Finds a check of permissions that runs inside the guard, as any advice with no order does. A replay would skip it. To move such advice
 * is no cure, since one that has an effect would then have it on each replay. Only its names tell the two kinds apart.
 */
@RequiredArgsConstructor
final class SkippedChecks {
    private static final Pattern CHECK = Pattern.compile(
            "[Aa]uth(?!or(?!i))|[Pp]ermi|[Pp]rivilege|[Ss]ecur|\\brole|Role|[Ll]ogin|[Aa]ccessC|[Oo]wnership|Rbac|Acl\\b");
    private static final Pattern PACKAGES = Pattern.compile("(?<![\\w.])([a-z]\\w*\\.+)+");

    private final ListableBeanFactory beans;

    /** The names of those around a method of this bean. */
    List<String> around(Method method, FoundBean bean) {
        return bean.advisors()
                .dropWhile(advisor -> !(advisor instanceof IdempotentAdvisor))
                .filter(advisor -> applies(advisor, method, bean.type()) && !isPlaced(advisor))
                .map(SkippedChecks::name)
                .filter(CHECK.asPredicate())
                .toList();
    }

    private static boolean applies(Advisor advisor, Method method, Class<?> type) {
        return !(advisor instanceof PointcutAdvisor some)
                || (some.getPointcut().getClassFilter().matches(type)
                        && some.getPointcut().getMethodMatcher().matches(method, type));
    }

    /** Whether its class says that it belongs there. Spring ignores the order of an aspect's bean method. */
    private boolean isPlaced(Advisor advisor) {
        Class<?> type =
                advisor instanceof AspectJPrecedenceInformation aspect && beans.containsBean(aspect.getAspectName())
                        ? beans.getType(aspect.getAspectName())
                        : advisor.getAdvice().getClass();
        return type != null && Objects.equals(OrderUtils.getOrder(type), Ordered.LOWEST_PRECEDENCE);
    }

    /** An aspect's advisor names its method. Its pointcut is left out, since that names what is advised too. */
    private static String name(Advisor advisor) {
        String name = advisor instanceof InstantiationModelAwarePointcutAdvisor
                ? advisor.toString().replaceFirst("(?s).*advice method \\[[^(]* ([^ (]+\\([^)]*\\)).*", "$1")
                : advisor.getClass().getName() + " with "
                        + advisor.getAdvice().getClass().getName();
        return PACKAGES.matcher(name).replaceAll("");
    }
}
