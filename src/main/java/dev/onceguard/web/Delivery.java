package dev.onceguard.web;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.ModelAndView;

/** How a guarded request gets its response, once the handler has been called. Spring MVC's steps come in this order. */
sealed interface Delivery permits FirstDelivery, ReplayDelivery {
    /** The handler is called again, and that call will answer. Returns false if this one has not ended. */
    boolean giveWay();

    /** The handler has returned a view, which is about to be rendered. */
    default void beforeView(ModelAndView view) {}

    /** Sees an exception before any {@code @ExceptionHandler} does. Returns true to keep it from them. */
    boolean handles(Exception exception);

    /** The response is rendered, or has failed with the exception. Open-in-view has not yet closed its EntityManager. */
    default void rendered(@Nullable Exception exception) {}

    /** The response is out of the application's hands, as after a timeout. If it has been sent, this changes nothing. */
    default void interrupted() {}

    /** The filter chain has returned. */
    void send() throws IOException;

    /** The filter chain, or {@link #send}, has thrown. It throws the refusal that the client gets in its place, if there is one. */
    void abort(Throwable thrown);
}
