package dev.onceguard.run;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;

/** A guarded method, and the class of the bean that it is called on. */
public record WorkMethod(Method method, Class<?> beanClass) {
    /** Kotlin's reflection is too slow to be asked at each call. */
    private static final Map<WorkMethod, ResolvableType> DECLARED_TYPES = new ConcurrentReferenceHashMap<>();

    /**
     * Whether calling it gives a Mono of its result, which has not started. Spring's proxies turn a call of a suspend function
     * into one, unless that returns a Flow or the like.
     */
    public boolean isReactive() {
        return suspends()
                ? ReactiveAdapterRegistry.getSharedInstance()
                                .getAdapter(declaredType().toClass())
                        == null
                : method.getReturnType().getName().equals("reactor.core.publisher.Mono");
    }

    /** Whether it suspends in an application where Spring's proxies cannot follow that, and would take it for a return. */
    public boolean suspendsUnseen() {
        return suspends()
                && !(KotlinDetector.isKotlinReflectPresent()
                        && ClassUtils.isPresent(
                                "kotlinx.coroutines.reactor.MonoKt", KotlinDetector.class.getClassLoader()));
    }

    private boolean suspends() {
        return KotlinDetector.isSuspendingFunction(method);
    }

    /** The type of its result, out of its Mono if it returns one. */
    public ResolvableType valueType() {
        return !suspends() && isReactive() ? declaredType().getGeneric() : declaredType();
    }

    private ResolvableType declaredType() {
        return DECLARED_TYPES.computeIfAbsent(
                this,
                unused -> ResolvableType.forType(GenericTypeResolver.resolveType(
                        new MethodParameter(method, -1).getGenericParameterType(), beanClass)));
    }

    /** The arguments that its source shows. A suspend function has one more, its continuation. */
    public @Nullable Object[] arguments(@Nullable Object[] all) {
        return suspends() ? Arrays.copyOf(all, all.length - 1) : all;
    }
}
