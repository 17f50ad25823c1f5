package dev.onceguard.http.routes;

import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.StartupChecks;
import dev.onceguard.run.WorkMethod;
import lombok.RequiredArgsConstructor;
import org.springframework.web.method.HandlerMethod;

/** Tells start-up whether a handler's class or a rule guards it, on the paths that it is really mapped to. */
@RequiredArgsConstructor
public final class CoveredHandlers implements StartupChecks.Covered {
    private final GuardedHandlers handlers;
    private final Endpoint.Source source;

    @Override
    public boolean includes(WorkMethod work) {
        return source.endpoints().anyMatch(endpoint -> {
            HandlerMethod handler = endpoint.handler();
            return handler != null
                    && work.equals(MethodRegistry.work(handler.getMethod(), handler.getBeanType()))
                    && !endpoint.coveredBy(handlers.rulesFor(work.beanClass()), (method, pattern) -> false)
                            .isEmpty();
        });
    }
}
