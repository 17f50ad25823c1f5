package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.Buffer;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.run.Run;
import dev.onceguard.store.Answer;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Holds the response of a handler that runs, tells the run what its client is answered, and only then sends it. */
final class FirstDelivery implements Delivery {
    private final Run run;
    private final RereadableRequestWrapper request;
    private final BufferingResponseWrapper response;
    /** What the response goes back to if the work's answer is taken back. */
    private final Map<String, List<String>> headersBefore = new LinkedHashMap<>();

    private boolean awaitsDispatch;

    FirstDelivery(Exchange exchange, Run run, int sizeLimit) {
        this.run = run;
        this.request = exchange.request;
        this.response = exchange.response;
        response.getHeaderNames().forEach(name -> headersBefore.put(name, List.copyOf(response.getHeaders(name))));

        response.hold(new Buffer(exchange.account, sizeLimit), this::mayFlow);
    }

    /** The handler's result is async, so its response is rendered in a second dispatch. */
    void awaitDispatch() {
        awaitsDispatch = true;
    }

    @Override
    public boolean giveWay() {
        if (run.workEnd() == null) {
            return false;
        }
        run.end();
        return true;
    }

    /** Whether the work set an error status. A timeout's status is not the work's. */
    boolean hasErrorStatus() {
        return !run.isAnswered() && response.getStatus() >= 400;
    }

    /** The body cannot be kept. Nothing of an answer that may be taken back leaves before its run ends, however large it is. */
    private boolean mayFlow() {
        if (run.policy().mayRetract()) {
            return false;
        }
        // Work that is still writing the body may yet set another status.
        if (run.workEnd() != null) {
            run.answered(response.getStatus(), () -> Answer.NONE);
            run.end();
            response.outcomeHeaders().markAsAnswerOf(run);
        }
        return true;
    }

    @Override
    public boolean handles(Exception exception) {
        HandlerInspector.raised(run, exception);
        return false;
    }

    /** A transactional run commits here, while JPA still can. Other runs wait for whatever else writes the response. */
    @Override
    public void rendered(@Nullable Exception exception) {
        if (exception != null) {
            HandlerInspector.raised(run, exception);
        } else if (run.policy().transactional()) {
            answer();
        }
    }

    /** Throws what the run's end threw, with the handler's response taken back. */
    @Override
    public void send() throws IOException {
        if (awaitsDispatch && request.isAsyncStarted()) {
            awaitsDispatch = false;

            return;
        }
        if (!request.isAsyncStarted()) {
            answer();
        }
        try {
            run.end();
        } catch (Throwable instead) {
            takeBack();
            throw instead;
        }
        if (!request.isAsyncStarted()) {
            response.outcomeHeaders().markAsAnswerOf(run);
        }
        response.send();
    }

    private void takeBack() {
        response.abandon();
        response.reset();
        headersBefore.forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
    }

    private void answer() {
        run.answered(response.getStatus(), response::snapshot);
    }

    /** The container answers an exception of the work's that nothing has handled with its page for 500. */
    @Override
    public void abort(Throwable thrown) {
        try {
            HandlerInspector.unhandled(run, thrown, 500, UnaryOperator.identity());
        } finally {
            run.endWithoutWaiting().join();
            response.abandon();
        }
        IdempotencyException instead = run.refusal();
        if (instead != null && !response.isCommitted()) {
            takeBack();
            throw instead;
        }
        response.outcomeHeaders().markAsAnswerOf(run);
    }

    @Override
    public void interrupted() {
        run.answerLost();
    }
}
