package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.http.Admission;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.run.GuardEvents;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ModelAttributeMethodProcessor;
import org.springframework.web.method.annotation.RequestParamMapMethodArgumentResolver;
import org.springframework.web.method.annotation.RequestParamMethodArgumentResolver;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.util.ServletRequestPathUtils;

/** Takes a guarded request's fingerprint before its arguments are bound, and passes Spring MVC's later steps on. */
@RequiredArgsConstructor
public final class GuardedHandlerInterceptor implements HandlerInterceptor, HandlerExceptionResolver, Ordered {
    private final Map<Method, Boolean> binding = new ConcurrentHashMap<>();
    private final GuardedHandlers handlers;
    private final Admission admission;
    private final ObjectProvider<RequestMappingHandlerAdapter> adapters;
    private final GuardEvents events;

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        if (!(handler instanceof HandlerMethod mapped)) {
            return true;
        }
        GuardedMethod method = handlers.find(mapped, request.getMethod(), () -> ServletRequestPathUtils.parse(request)
                .pathWithinApplication());
        if (method == null || request.getDispatcherType() == DispatcherType.ERROR) {
            return true;
        }
        Exchange exchange = Exchange.of(request);
        if (exchange == null) {
            throw HandlerMethodAdapter.notThroughFilter(method.work());
        }
        if (exchange.isGranted()) {
            return true;
        }

        try {
            ServletIncomingRequest incoming =
                    new ServletIncomingRequest(request, exchange.request, () -> !bindsParameters(mapped));
            exchange.arrival = new Exchange.Arrival(
                    method,
                    mapped,
                    incoming,
                    request.getDispatcherType(),
                    admission.fingerprint(method.policy(), incoming));
            return true;
        } catch (ServletIncomingRequest.UndecodableParameters e) {
            response.sendError(HttpServletResponse.SC_BAD_REQUEST, "The request's parameters cannot be decoded.");
            return false;
        } catch (IdempotencyException e) {
            throw events.refused(method.policy().type(), e);
        } finally {
            exchange.request.leave();
        }
    }

    /** If Spring binds parameters for a handler, the container parses its form, guarded or not, and the form's bytes are gone. */
    private boolean bindsParameters(HandlerMethod handler) {
        return binding.computeIfAbsent(handler.getMethod(), method -> Stream.of(handler.getMethodParameters())
                .anyMatch(this::isBound));
    }

    private boolean isBound(MethodParameter parameter) {
        return adapters.orderedStream()
                .map(RequestMappingHandlerAdapter::getArgumentResolvers)
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .filter(resolver -> resolver.supportsParameter(parameter))
                .limit(1)
                .anyMatch(resolver -> resolver instanceof RequestParamMethodArgumentResolver
                        || resolver instanceof RequestParamMapMethodArgumentResolver
                        || resolver instanceof ModelAttributeMethodProcessor);
    }

    @Override
    public void postHandle(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView view) {
        Exchange exchange = view == null ? null : Exchange.of(request);
        if (view != null && exchange != null) {
            exchange.delivery.beforeView(view);
        }
    }

    /** A forward or an include within the response ends here too, and does not count. */
    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception exception) {
        Exchange exchange = Exchange.of(request);
        if (exchange != null
                && exchange.arrival != null
                && exchange.arrival.incoming().request.equals(request)
                && request.getDispatcherType() == exchange.arrival.dispatch()) {
            exchange.delivery.rendered(exception);
        }
    }

    /** Sees every exception first. Once an {@code @ExceptionHandler} has answered one, nothing else shows it happened. */
    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        Exchange exchange = Exchange.of(request);
        return exchange != null && exchange.delivery.handles(exception) ? new ModelAndView() : null;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
