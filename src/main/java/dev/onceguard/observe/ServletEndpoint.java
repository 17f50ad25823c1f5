package dev.onceguard.observe;

import jakarta.servlet.http.HttpServletRequest;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The operator's endpoint in a Servlet application. */
public final class ServletEndpoint extends OperatorEndpoint {
    public ServletEndpoint(Listings listings, Resolutions resolutions, OperatorPage page) {
        super(listings, resolutions, page);
    }

    @ReadOperation(produces = "text/html")
    public WebEndpointResponse<Object> page() {
        HttpServletRequest request =
                ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getRequest();
        return read(new Visit(
                String.valueOf(request.getHeader("Accept")),
                request.getRequestURI(),
                request::getParameter,
                request.getAttribute("org.springframework.security.web.csrf.CsrfToken")));
    }
}
