package dev.onceguard.method;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.onceguard.Idempotent;
import dev.onceguard.method.SelfCalls.SelfCall;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops start-up for an annotation that cannot take effect, and learns the business types that annotations name. */
@RequiredArgsConstructor
public final class StartupChecks implements SmartInitializingSingleton {
    /** Knows the handlers that their class's annotation or a rule guards. */
    public interface Covered {
        boolean includes(WorkMethod handler);
    }

    private record BeanMethod(FoundBean bean, GuardedMethod method) {
        String name() {
            return ClassUtils.getQualifiedMethodName(method.method(), bean.type()) + " of the bean '" + bean.name()
                    + "'";
        }
    }

    private final ConfigurableListableBeanFactory beans;
    private final MethodRegistry methods;
    private final GuardInterceptor interceptor;
    private final Covered covered;
    private final BusinessTypes types;

    @Override
    public void afterSingletonsInstantiated() {
        List<BeanMethod> all = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (FoundBean bean : FoundBean.allIn(beans)) {
            Assert.state(
                    !AnnotatedElementUtils.hasAnnotation(bean.type(), Idempotent.class)
                            || AnnotatedElementUtils.hasAnnotation(bean.type(), Controller.class),
                    () -> "@Idempotent on " + bean.type().getName()
                            + " cannot take effect: on a class it guards HTTP handlers, and this is no controller. Put it on each method.");
            List<GuardedMethod> annotated = methods.of(bean.type());
            annotated.forEach(method -> types.add(method.policy().type()));
            if (!annotated.isEmpty() && !bean.isMock()) {
                annotated.forEach(method -> check(bean, method));
                annotated.forEach(method -> all.add(new BeanMethod(bean, method)));
                problems.addAll(selfCalls(bean, annotated));
            }
            if (bean.isGuarded()) {
                problems.addAll(skippedChecks(bean));
            }
        }
        problems.addAll(sharedTypes(all));
        Assert.state(problems.isEmpty(), () -> problems.stream().distinct().collect(joining("\n")));
    }

    private void check(FoundBean bean, GuardedMethod method) {
        Listeners.check(method);
        interceptor.check(method);
        method.require(
                bean.instance() == null || bean.isGuarded(),
                "its bean was created too early to be proxied. Inject it lazily into whatever post-processor needs it");
    }

    private List<String> skippedChecks(FoundBean bean) {
        SkippedChecks checks = new SkippedChecks(beans);
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(bean.type(), ReflectionUtils.USER_DECLARED_METHODS))
                .flatMap(
                        method -> checks.around(method, bean).stream()
                                .filter(check -> MethodRegistry.isAnnotated(method, bean.type())
                                        || isGuardedHandler(method, bean.type()))
                                .map(
                                        check -> "A replay of " + ClassUtils.getQualifiedMethodName(method, bean.type())
                                                + " would skip " + check
                                                + ", which seems to check permissions and runs inside the guard. To have it run for each repeat too, put @Order(0) on an aspect's class, or call an advisor's setOrder(0)."
                                                + " If it must run only with the work, put @Order(Ordered.LOWEST_PRECEDENCE) on its class."))
                .toList();
    }

    /** A class's annotation or a rule covers requests and not calls, so only a method's own annotation can be bypassed. */
    private List<String> selfCalls(FoundBean bean, List<GuardedMethod> annotated) {
        List<SelfCall> calls =
                SelfCalls.in(bean, annotated.stream().map(GuardedMethod::method).collect(toSet()));
        List<String> problems = new ArrayList<>();
        for (GuardedMethod method : annotated) {
            boolean handler = isHandler(method.work());
            String callers = calls.stream()
                    .filter(call -> call.callee().equals(method.method()))
                    .map(SelfCall::caller)
                    .filter(caller -> !(handler && isGuardedHandler(caller, bean.type())))
                    .map(StartupChecks::name)
                    .distinct()
                    .sorted()
                    .collect(joining(", "));
            if (!callers.isEmpty()) {
                problems.add("@Idempotent on " + ClassUtils.getQualifiedMethodName(method.method(), bean.type())
                        + " cannot take effect on the call from " + callers
                        + ": a bean's call to itself does not pass through its proxy. "
                        + (handler
                                ? "Only a guarded handler may call another. Put @Idempotent(\""
                                        + method.policy().type()
                                        + "\") on the calling handler too, or move the work that they share to a private method."
                                : "Move the method to another bean, or add the field \"@Lazy @Autowired "
                                        + bean.type().getSimpleName() + " self;\" and call self."
                                        + method.method().getName() + "(...)."));
            }
        }
        return problems;
    }

    private static String name(Executable code) {
        String type = code.getDeclaringClass().getSimpleName();
        return code instanceof Method ? type + "." + code.getName() : "the constructor of " + type;
    }

    private boolean isHandler(WorkMethod work) {
        return interceptor.adapter(work).servesRequests();
    }

    private boolean isGuardedHandler(Executable code, Class<?> beanClass) {
        if (!(code instanceof Method method)) {
            return false;
        }
        WorkMethod work = new WorkMethod(method, beanClass);
        return isHandler(work) && (methods.find(method, beanClass) != null || covered.includes(work));
    }

    /** Handlers may share a type, since the path is part of their request. Bean methods have only their keys to differ by. */
    private List<String> sharedTypes(List<BeanMethod> all) {
        Map<String, List<BeanMethod>> byType = new TreeMap<>(
                all.stream().collect(groupingBy(each -> each.method().policy().type())));
        List<String> problems = new ArrayList<>();
        byType.forEach((type, sharers) -> {
            List<BeanMethod> plain = sharers.stream()
                    .filter(each -> !isHandler(each.method().work()))
                    .toList();
            if (sharers.size() > 1
                    && sharers.stream().anyMatch(each -> each.method().policy().finishWithin() != null)) {
                problems.add(share(sharers, type)
                        + ", and a type with finishWithin has one method of one bean, which the background calls."
                        + " Give each a type of its own.");
            } else if (plain.size() > 1
                    && !plain.stream().map(BeanMethod::method).allMatch(StartupChecks::mayShare)) {
                problems.add(
                        share(plain, type)
                                + ", so once one has run for a key, the others would be skipped for that key."
                                + " Give each a type of its own or, if they are one operation, add shared = true to each @Idempotent.");
            }
        });
        return problems;
    }

    private static boolean mayShare(GuardedMethod method) {
        return method.annotation().shared() || method.policy().debounce();
    }

    private static String share(List<BeanMethod> sharers, String type) {
        return sharers.stream().map(BeanMethod::name).sorted().collect(joining(" and ")) + " share the business type "
                + type;
    }
}
