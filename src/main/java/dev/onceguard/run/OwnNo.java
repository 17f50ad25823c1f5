package dev.onceguard.run;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Knows the exceptions that stand for a 4xx. It goes by names, since an application may lack Spring's web and security. */
public final class OwnNo {
    private static final Set<String> DENIALS = Set.of(
            "org.springframework.security.access.AccessDeniedException",
            "org.springframework.security.core.AuthenticationException");

    private OwnNo() {}

    /** Whether it is one that Spring Security's filter answers with a 401 or a 403. */
    public static boolean isDenial(Throwable thrown) {
        return Causes.classesOf(thrown).map(Class::getName).anyMatch(DENIALS::contains);
    }

    public static boolean is(Throwable thrown) {
        return isDenial(thrown) || isClientError(thrown);
    }

    private static boolean isClientError(Throwable thrown) {
        for (Class<?> type : ClassUtils.getAllInterfacesAsSet(thrown)) {
            if (type.getName().equals("org.springframework.web.ErrorResponse")) {
                return isClientStatus(call(type, "getStatusCode", thrown));
            }
        }
        MergedAnnotation<?> declared = MergedAnnotations.from(
                        thrown.getClass(), MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get("org.springframework.web.bind.annotation.ResponseStatus");
        return declared.getValue("code").filter(OwnNo::isClientStatus).isPresent();
    }

    private static boolean isClientStatus(Object status) {
        return (Boolean) call(status.getClass(), "is4xxClientError", status);
    }

    private static Object call(Class<?> type, String getter, Object target) {
        return requireNonNull(ReflectionUtils.invokeMethod(
                ClassUtils.getInterfaceMethodIfPossible(ClassUtils.getMethod(type, getter), type), target));
    }
}
