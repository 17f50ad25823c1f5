package dev.onceguard.method;

import static dev.onceguard.method.ValueFlow.Plain.FOLLOWED;
import static dev.onceguard.method.ValueFlow.Plain.UNKNOWN;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.method.ValueFlow.Use;
import dev.onceguard.method.ValueFlow.Value;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Opcodes;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds where a bean calls one of its annotated methods on {@code this}, and so not through its proxy.
 *
 * <p>It starts at each method that runs on the bean itself, and follows {@code this} into lambdas, into other methods and
 * into objects that are made with it, as far as that code is in the bean's own packages. A proxy, or another bean of the
 * class, comes from a field, a parameter or a result, and so is never taken for it.
 */
final class SelfCalls {
    /** The caller is where the way to the call begins, and so never a helper or a lambda. */
    record SelfCall(Executable caller, Method callee) {}

    /** An object whose constructor has put the bean, or another such object, in these fields. An inner class's does. */
    private record Holder(Class<?> type, Map<String, Value> fields) implements Value {
        @Override
        public Value field(String name) {
            return fields.getOrDefault(name, UNKNOWN);
        }

        boolean includes(Class<?> other) {
            return type == other
                    || fields.values().stream().anyMatch(value -> value instanceof Holder held && held.includes(other));
        }
    }

    private record Visit(Executable code, List<Value> arguments) {}

    /** An IdempotencyGuard guards it, in the annotation's place. */
    private static final Class<?> GUARDED_WORK = IdempotencyGuard.Work.class;

    private static final Set<String> LIFE_CYCLE = Set.of("PostConstruct", "PreDestroy");

    /** Its subclasses only resume a suspend function, by calling it again. */
    private static final String CONTINUATION = "kotlin.coroutines.jvm.internal.ContinuationImpl";

    private static final Value UNDER_CONSTRUCTION = new Value() {};

    private final Map<Executable, ValueFlow> flows = new HashMap<>();
    private final Class<?> beanClass;
    private final Set<Method> guarded;
    private final Set<String> packages;

    private SelfCalls(Class<?> beanClass, Set<Method> guarded) {
        this.beanClass = beanClass;
        this.guarded = guarded;
        this.packages = supertypes(beanClass)
                .filter(type -> !type.isInterface() || isOwn(type, beanClass))
                .map(Class::getPackageName)
                .filter(name -> !name.startsWith("java."))
                .collect(Collectors.toSet());
    }

    /** A library's default method, such as {@code Converter.andThen}, is no code that the application could mend. */
    private static boolean isOwn(Class<?> face, Class<?> beanClass) {
        return Objects.equals(
                        face.getProtectionDomain().getCodeSource(),
                        beanClass.getProtectionDomain().getCodeSource())
                || !MethodRegistry.annotatedIn(face).isEmpty();
    }

    static List<SelfCall> in(FoundBean bean, Set<Method> guarded) {
        SelfCalls calls = new SelfCalls(bean.type(), guarded);
        return Stream.<Executable>concat(
                        Stream.of(bean.type().getDeclaredConstructors()),
                        calls.methodsOf(bean.type()).filter(method -> runsOnTarget(method, bean)))
                .flatMap(caller -> calls.calledFrom(caller).stream().map(callee -> new SelfCall(caller, callee)))
                .toList();
    }

    /** A final method runs on the proxy if that is a subclass, and a private one runs where its caller does. */
    private static boolean runsOnTarget(Method method, FoundBean bean) {
        return GuardedMethod.canBeIntercepted(method)
                || (Modifier.isPublic(method.getModifiers()) && AopUtils.isJdkDynamicProxy(bean.instance()))
                || Stream.of(method.getAnnotations())
                        .anyMatch(annotation ->
                                LIFE_CYCLE.contains(annotation.annotationType().getSimpleName()));
    }

    /** Without those that are overridden, static, the compiler's own, or the JDK's, such as {@code Consumer.andThen}. */
    private Stream<Method> methodsOf(Class<?> type) {
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(method -> !Modifier.isStatic(method.getModifiers()))
                .map(method -> AopUtils.getMostSpecificMethod(method, type))
                .filter(method -> packages.contains(method.getDeclaringClass().getPackageName()))
                .distinct();
    }

    private static Stream<Class<?>> supertypes(Class<?> type) {
        return Stream.concat(
                Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass),
                Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                        .flatMap(each -> Stream.of(each.getInterfaces()))
                        .flatMap(SelfCalls::supertypes));
    }

    private Set<Method> calledFrom(Executable caller) {
        Set<Method> called = new LinkedHashSet<>();
        Set<Visit> seen = new HashSet<>();
        Deque<Visit> due = new ArrayDeque<>(List.of(new Visit(caller, List.of(FOLLOWED))));
        while (!due.isEmpty()) {
            Visit visit = due.pop();
            if (!seen.add(visit)) {
                continue;
            }
            for (Use use : uses(visit)) {
                List<Value> operands = known(use.operands());
                Executable code = operands.stream().allMatch(UNKNOWN::equals)
                                || GUARDED_WORK.getName().equals(use.lambda())
                        ? null
                        : resolve(use);
                if (code instanceof Method method
                        && !Modifier.isStatic(method.getModifiers())
                        && operands.get(0) == FOLLOWED) {
                    Method own = AopUtils.getMostSpecificMethod(method, beanClass);
                    boolean toSuper = use.opcode() == Opcodes.INVOKESPECIAL;
                    if (guarded.contains(own) && (!toSuper || bypasses(caller, method, own))) {
                        called.add(own);
                    } else {
                        due.add(new Visit(toSuper ? method : own, operands));
                    }
                } else if (code != null
                        && packages.contains(code.getDeclaringClass().getPackageName())) {
                    due.addAll(
                            code instanceof Constructor<?> constructor && operands.get(0) == UNKNOWN
                                    ? construct(constructor, operands)
                                    : List.of(new Visit(code, operands)));
                }
            }
        }
        return called;
    }

    /** An override may call what it overrides. Any method may, if only the override is annotated. */
    private static boolean bypasses(Executable caller, Method inherited, Method own) {
        return !caller.equals(own)
                && (inherited.equals(own) || MethodRegistry.isAnnotated(inherited, inherited.getDeclaringClass()));
    }

    private List<Use> uses(Visit visit) {
        return flows.computeIfAbsent(visit.code(), ValueFlow::of).uses(visit.arguments());
    }

    /** Only the bean and its holders mean anything in another method. */
    private static List<Value> known(List<Value> values) {
        return values.stream()
                .map(value -> value == FOLLOWED || value instanceof Holder ? value : UNKNOWN)
                .toList();
    }

    /** An object that is made with the bean may have any of its methods called. */
    private List<Visit> construct(Constructor<?> constructor, List<Value> operands) {
        Class<?> type = constructor.getDeclaringClass();
        if (GUARDED_WORK.isAssignableFrom(type)
                || supertypes(type).skip(1).limit(1).anyMatch(parent -> parent.getName()
                        .equals(CONTINUATION))
                || operands.stream().anyMatch(value -> value instanceof Holder held && held.includes(type))) {
            return List.of();
        }
        Holder holder = new Holder(type, fieldsSetBy(constructor, operands));
        List<Visit> visits = new ArrayList<>(List.of(new Visit(constructor, withReceiver(holder, operands))));
        methodsOf(type).forEach(method -> visits.add(new Visit(method, List.of(holder))));
        return visits;
    }

    private Map<String, Value> fieldsSetBy(Executable constructor, List<Value> operands) {
        Map<String, Value> fields = new HashMap<>();
        for (Use use : uses(new Visit(constructor, withReceiver(UNDER_CONSTRUCTION, operands)))) {
            if (use.operands().indexOf(UNDER_CONSTRUCTION) != 0) {
                continue;
            }
            List<Value> passed = known(use.operands());
            if (use.opcode() == Opcodes.PUTFIELD) {
                fields.put(use.name(), passed.get(1));
            } else if (resolve(use) instanceof Constructor<?> next) {
                fields.putAll(fieldsSetBy(next, passed));
            }
        }
        return fields;
    }

    private static List<Value> withReceiver(Value receiver, List<Value> operands) {
        return Stream.concat(Stream.of(receiver), operands.stream().skip(1)).toList();
    }

    /** Returns null for a field, and for code that cannot be loaded and so cannot run. */
    private @Nullable Executable resolve(Use use) {
        try {
            Class<?> owner = ClassUtils.forName(use.owner().replace('/', '.'), beanClass.getClassLoader());
            return supertypes(owner)
                    .flatMap(type -> Stream.<Executable>concat(
                            Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods())))
                    .filter(code -> ValueFlow.signature(code).equals(use.name() + use.descriptor()))
                    .findFirst()
                    .orElse(null);
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }
}
