package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.http.CallerNames;
import dev.onceguard.http.Origin;
import dev.onceguard.http.OutcomeHeaders;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.Collections;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The calling thread's servlet request, and the login of Spring Security or else of that request, where the application has them. */
final class ThreadOrigin {
    private static final boolean SECURITY = present("org.springframework.security.core.context.SecurityContextHolder");
    private static final boolean SERVLET = present("jakarta.servlet.Servlet")
            && present("org.springframework.web.context.request.ServletRequestAttributes");

    private ThreadOrigin() {}

    private static boolean present(String name) {
        return ClassUtils.isPresent(name, ThreadOrigin.class.getClassLoader());
    }

    static Origin current() {
        Principal login = SECURITY ? FromSecurity.login() : null;
        return SERVLET ? FromServlet.origin(login) : Origin.outsideRequest(login);
    }

    static void markAsPending() {
        if (SERVLET) {
            FromServlet.markAsPending();
        }
    }

    /** The default caller: the login of the calling thread. */
    @RequiredArgsConstructor
    static final class PrincipalCallers implements CallerResolver {
        private final CallerNames names;

        @Override
        public @Nullable String currentCaller() {
            Origin origin = current();
            return names.of(origin.login(), origin.headers(), origin.session());
        }
    }

    private static final class FromSecurity {
        static @Nullable Principal login() {
            Authentication login = SecurityContextHolder.getContext().getAuthentication();
            return login == null || login instanceof AnonymousAuthenticationToken || !login.isAuthenticated()
                    ? null
                    : login;
        }
    }

    private static final class FromServlet {
        static void markAsPending() {
            HttpServletResponse response =
                    RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                            ? attributes.getResponse()
                            : null;
            try {
                if (response != null) {
                    new OutcomeHeaders(response::getHeader, response::setHeader, response::addHeader).markAsPending();
                }
            } catch (IllegalStateException answered) {
                // The application has passed its request on to this thread, and the container has since taken that
                // back.
            }
        }

        static Origin origin(@Nullable Principal login) {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
                return Origin.outsideRequest(login);
            }
            HttpServletRequest request = attributes.getRequest();
            Principal container = login == null || login.getName() == null ? request.getUserPrincipal() : null;
            return new Origin(
                    container != null ? container : login,
                    true,
                    () -> Collections.list(request.getHeaderNames()),
                    header -> Collections.list(request.getHeaders(header)),
                    // A session that this very request made is one that its retry may not have.
                    () -> request.isRequestedSessionIdValid() ? request.getRequestedSessionId() : null);
        }
    }
}
