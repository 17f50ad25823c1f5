package dev.onceguard.web;

import dev.onceguard.budget.Buffer;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.Admission.Fingerprint;
import dev.onceguard.method.GuardedMethod;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/** One request on its way through the filter, the interceptor and the advisor, which meet through a request attribute. */
final class Exchange implements AsyncListener {
    private static final String ATTRIBUTE = Exchange.class.getName();

    /** What the interceptor learnt before the arguments were bound. */
    record Arrival(
            GuardedMethod method,
            HandlerMethod handler,
            ServletIncomingRequest incoming,
            DispatcherType dispatch,
            Fingerprint fingerprint) {}

    /** Counts the request's body and its answer, until the response is complete. */
    final BufferBudget.Account account;

    final RereadableRequestWrapper request;
    final BufferingResponseWrapper response;

    /** Null until the request reaches a guarded handler. */
    @Nullable
    Arrival arrival;

    Delivery delivery = Delivery.NONE;

    /** The exchange of a guarded handler that forwarded to this one. */
    private final @Nullable Exchange outer;

    Exchange(HttpServletRequest request, HttpServletResponse response, BufferBudget.Account account, int bodyLimit) {
        this.outer = of(request);
        this.account = account;
        this.request = new RereadableRequestWrapper(request, new Buffer(account, bodyLimit));
        this.response = new BufferingResponseWrapper(response);
        request.setAttribute(ATTRIBUTE, this);
    }

    static @Nullable Exchange of(HttpServletRequest request) {
        return (Exchange) request.getAttribute(ATTRIBUTE);
    }

    /** A dispatch has left the filter. An async request that reached a guarded handler goes on until the container ends it. */
    void leave() {
        if (arrival != null && request.isAsyncStarted()) {
            request.getAsyncContext().addListener(this);
        } else {
            end();
            request.setAttribute(ATTRIBUTE, outer);
        }
    }

    /** Whether the guard has granted a run or a replay. */
    boolean isGranted() {
        return !delivery.equals(Delivery.NONE);
    }

    /** Whether a run of this type forwarded here. The request then has its record already, and the handler is part of that run. */
    boolean isWithinRunOf(String type) {
        return outer != null
                && ((outer.isGranted()
                                && outer.arrival != null
                                && outer.arrival.method().policy().type().equals(type))
                        || outer.isWithinRunOf(type));
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        delivery.interrupted();
    }

    @Override
    public void onError(AsyncEvent event) {
        delivery.interrupted();
    }

    /** Also covers a request that the container ends with no second dispatch. */
    @Override
    public void onComplete(AsyncEvent event) {
        end();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {}

    /** Whatever has happened, nothing of the request is left after this. */
    private void end() {
        account.close();
        delivery.interrupted();
    }
}
