package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.core.Outcomes;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.GuardedMethods;
import dev.onceguard.store.Digest;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.Ordered;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;

/** Follows a guarded handler through Spring MVC: before its arguments are bound, and while its answer is rendered. */
@RequiredArgsConstructor
public final class HandlerWatch implements HandlerInterceptor, HandlerExceptionResolver, Ordered {
    private final GuardedMethods methods;
    private final WebSettings settings;
    private final Outcomes outcomes;

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException, ServletException {
        GuardedMethod method = guarded(handler);
        Exchange exchange = method == null ? null : Exchange.of(request);
        if (method != null && exchange != null && !exchange.isGuarded()) {
            try {
                if (!method.hasKeyExpression()) {
                    request.getParameterMap();
                }
            } catch (IllegalStateException undecodable) {
                response.sendError(HttpServletResponse.SC_BAD_REQUEST, "The request's parameters cannot be decoded.");
                return false;
            }
            String tokenParameter = method.annotation().token() ? settings.tokenParameter() : null;
            boolean compared = method.policy().debounce()
                    || (!method.hasKeyExpression()
                            && !RequestKey.spellings(request, tokenParameter).isEmpty());
            Digest fingerprint = !compared
                    ? Digest.NONE
                    : new RequestFingerprint(settings.requestSize()).of(request, exchange.request, tokenParameter);
            exchange.arrival = new Exchange.Arrival(method, request, request.getDispatcherType(), fingerprint);
        }
        return true;
    }

    @Override
    public void postHandle(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView view) {
        Exchange exchange = view == null ? null : Exchange.of(request);
        if (view != null && exchange != null && exchange.isReplay()) {
            view.setView((model, sameRequest, sameResponse) -> {});
        }
    }

    /** The answer is rendered, and open-in-view has not yet closed its EntityManager. */
    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception exception) {
        Exchange exchange = Exchange.of(request);
        if (exchange != null
                && exchange.arrival != null
                && exchange.arrival.request().equals(request)
                && request.getDispatcherType() == exchange.arrival.dispatch()) {
            if (exception != null) {
                exchange.spoil();
            }
            exchange.commit();
        }
    }

    /** Sees every exception first. Once an {@code @ExceptionHandler} has answered one, nothing else shows it happened. */
    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        Exchange exchange = Exchange.of(request);
        if (exchange == null) {
            return null;
        }
        exchange.spoil();
        if (exception instanceof IdempotencyException refusal && refusal.code() == RefusalCode.REQUEST_TOO_LARGE) {
            // The one refusal that comes before the advisor, which counts the rest.
            GuardedMethod method = guarded(handler);
            if (method != null) {
                outcomes.refused(method.policy().type(), refusal);
            }
        }
        if (exchange.isReplay()) {
            // Advice that trips over the advisor's null must not stop a replay, but a denial must.
            if (!exception.getClass().getName().startsWith("org.springframework.security.")) {
                return new ModelAndView();
            }
            exchange.cancelReplay();
        }
        return null;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    private @Nullable GuardedMethod guarded(@Nullable Object handler) {
        return handler instanceof HandlerMethod mapped
                ? methods.find(mapped.getMethod(), AopUtils.getTargetClass(mapped.getBean()))
                : null;
    }
}
