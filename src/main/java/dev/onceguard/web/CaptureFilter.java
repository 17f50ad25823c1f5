package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.HttpSettings;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.filter.OncePerRequestFilter;

/** Gives a guarded handler a body that can be read twice and a response that can be held. It decides nothing. */
@RequiredArgsConstructor
public final class CaptureFilter extends OncePerRequestFilter implements Ordered {
    private final int order;
    private final GuardedRoutes routes;
    private final UnguardedRoutes unguarded;
    private final BufferBudget budget;
    private final HttpSettings settings;
    private final RefusalResolver refusals;

    @Override
    public int getOrder() {
        return order;
    }

    /** A constant, which spares every request a concatenation and a hash. */
    @Override
    protected String getAlreadyFilteredAttributeName() {
        return "onceguardFilter.FILTERED";
    }

    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    /** Any other request goes on as it came, with no wrapper. If it is forwarded, it comes here again. */
    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        unguarded.checkServlet(request);
        return resumed(request) == null && !routes.mayReach(request);
    }

    /** An async dispatch comes with the wrappers of the first one. */
    private static @Nullable Exchange resumed(HttpServletRequest request) {
        return request.getDispatcherType() == DispatcherType.ASYNC ? Exchange.of(request) : null;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        // A forward to another guarded handler is an exchange of its own.
        request.removeAttribute(getAlreadyFilteredAttributeName());
        Exchange earlier = resumed(request);
        Exchange exchange =
                earlier != null ? earlier : new Exchange(request, response, budget.open(), settings.requestSize());
        try {
            chain.doFilter(
                    earlier != null ? request : exchange.request, earlier != null ? response : exchange.response);
            send(exchange, request, response);
        } catch (Throwable e) {
            try {
                exchange.delivery.abort(e);
            } catch (IdempotencyException instead) {
                refusals.resolveException(request, response, null, instead);
                return;
            }
            throw e;
        } finally {
            exchange.leave();
        }
    }

    private void send(Exchange exchange, HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            exchange.delivery.send();
        } catch (IdempotencyException instead) {
            refusals.resolveException(request, response, null, instead);
        } catch (Error e) {
            // As Spring MVC does. Tomcat answers a bare OutOfMemoryError by dropping the connection.
            throw new ServletException("The response could not be completed", e);
        }
    }
}
