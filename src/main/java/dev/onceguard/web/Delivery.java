package dev.onceguard.web;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.ModelAndView;

/** How a guarded request gets its response, once the handler has been called. Spring MVC's steps come in this order. */
interface Delivery {
    /** Until the guard has granted a run or a replay, the response is the application's alone. */
    Delivery NONE = new Delivery() {};

    /**
     * Makes way for another call of the handler, as advice that retries makes. The earlier call's run ends, so the new one
     * is a repeat like any other. Returns false while the earlier call is still running.
     */
    default boolean giveWay() {
        return true;
    }

    /** The handler has returned a view, which is about to be rendered. */
    default void beforeView(ModelAndView view) {}

    /** Sees an exception before any {@code @ExceptionHandler} does. Returns true to keep it from them. */
    default boolean handles(Exception exception) {
        return false;
    }

    /** The response is rendered, or has failed with the exception. Open-in-view has not yet closed its EntityManager. */
    default void rendered(@Nullable Exception exception) {}

    /** The response is out of the application's hands, as after a timeout. If it has been sent, this changes nothing. */
    default void interrupted() {}

    /** The filter chain has returned. */
    default void send() throws IOException {}

    /** The filter chain, or {@link #send}, has thrown. It throws the refusal that the client gets in its place, if there is one. */
    default void abort(Throwable thrown) {}
}
