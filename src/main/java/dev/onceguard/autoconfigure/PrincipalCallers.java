package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.AuthenticatedPrincipal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The default caller: the principal of Spring Security or else of the servlet request, where the application has them. */
final class PrincipalCallers implements CallerResolver {
    private static final boolean SECURITY = present("org.springframework.security.core.context.SecurityContextHolder");
    private static final boolean SERVLET = present("jakarta.servlet.Servlet")
            && present("org.springframework.web.context.request.ServletRequestAttributes");

    private static boolean present(String name) {
        return ClassUtils.isPresent(name, PrincipalCallers.class.getClassLoader());
    }

    @Override
    public @Nullable String currentCaller() {
        String name = SECURITY ? FromSecurity.name() : null;
        return name == null && SERVLET ? FromServlet.name() : name;
    }

    private static final class FromSecurity {
        static @Nullable String name() {
            Authentication login = SecurityContextHolder.getContext().getAuthentication();
            if (login == null || login instanceof AnonymousAuthenticationToken || !login.isAuthenticated()) {
                return null;
            }
            Object principal = login.getPrincipal();
            String name = login.getName();
            boolean named = principal instanceof CharSequence
                    || principal instanceof UserDetails
                    || principal instanceof AuthenticatedPrincipal
                    || principal instanceof Principal;
            if (!named && principal != null && principal.toString().equals(name)) {
                throw new IllegalStateException("The caller's name is only the toString() of "
                        + principal.getClass().getName()
                        + ", which can change with each login. Define a CallerResolver bean that returns a stable id.");
            }
            return name;
        }
    }

    private static final class FromServlet {
        static @Nullable String name() {
            Principal principal =
                    RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                            ? attributes.getRequest().getUserPrincipal()
                            : null;
            return principal == null ? null : principal.getName();
        }
    }
}
