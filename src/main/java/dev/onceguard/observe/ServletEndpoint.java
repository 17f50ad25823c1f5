package dev.onceguard.observe;

import dev.onceguard.engine.Engine;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorPage.Visit;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The operator's endpoint in a Servlet application. */
public final class ServletEndpoint extends OperatorEndpoint {
    public ServletEndpoint(Engine engine, JsonValues json, ResponseFormat responses, boolean writable) {
        super(engine, json, responses, writable);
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
