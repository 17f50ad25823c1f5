package dev.onceguard.method;

import dev.onceguard.Idempotent;
import dev.onceguard.run.Policy;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;

/** A method and how it is guarded. The annotation may be its own, its class's, or one that stands for a rule. */
public record GuardedMethod(WorkMethod work, Idempotent annotation, Policy policy) {
    /** Stops start-up if an annotation asked for the guard, and is only warned of if a class or a rule did. */
    public static final class CannotGuard extends IllegalStateException {
        private static final long serialVersionUID = 1L;

        public final String problemAndCure;

        private CannotGuard(Method method, String problemAndCure) {
            super("@Idempotent on " + ClassUtils.getQualifiedMethodName(method) + " cannot take effect: "
                    + problemAndCure + ".");
            this.problemAndCure = problemAndCure;
        }
    }

    static GuardedMethod parse(WorkMethod work, Idempotent annotation, UnaryOperator<String> placeholders) {
        try {
            GuardedMethod method = new GuardedMethod(work, annotation, Policies.of(annotation, placeholders));
            method.requireProxy();
            return method;
        } catch (IllegalArgumentException e) {
            throw misplaced(work.method(), e.getMessage());
        }
    }

    public static boolean canBeIntercepted(Method method) {
        return (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0;
    }

    public void requireProxy() {
        String cure = KotlinDetector.isKotlinType(beanClass())
                ? "Make it open, as the kotlin-spring compiler plugin does for a @Component and its functions"
                : "Remove that modifier";
        require(canBeIntercepted(method()), "a proxy cannot intercept a private, static or final method. " + cure);
        require(!Modifier.isFinal(beanClass().getModifiers()), "a proxy cannot extend a final class. " + cure);
        require(
                !work.suspendsUnseen(),
                "a proxy cannot follow a suspend function without kotlinx-coroutines-reactor and kotlin-reflect. Add both");
    }

    /** Undos and the background follow the work on its own thread. */
    public void requireBlocking(boolean blocks) {
        require(
                blocks || !policy.undoes(),
                "undoFor and finishWithin need work that is over when it returns. Return the value itself; under WebFlux, put them on a blocking bean method, and call that in ReactiveIdempotencyGuard.blocking");
    }

    public Method method() {
        return work.method();
    }

    public Class<?> beanClass() {
        return work.beanClass();
    }

    public boolean hasKeyExpression() {
        return policy.keySource() == Policy.KeySource.COMPUTED;
    }

    /** Whether its key depends on who calls it, though it is no handler. */
    public boolean needsCaller() {
        return policy.debounce() || (annotation.key() + annotation.fingerprint()).contains("#caller");
    }

    /** Throws an error that names this method, unless the condition holds. */
    public void require(boolean condition, String problemAndCure) {
        if (!condition) {
            throw misplaced(method(), problemAndCure);
        }
    }

    public static CannotGuard misplaced(Method method, @Nullable String problemAndCure) {
        return new CannotGuard(method, String.valueOf(problemAndCure));
    }
}
