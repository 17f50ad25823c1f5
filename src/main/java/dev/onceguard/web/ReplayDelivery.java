package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.budget.Buffer;
import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.run.OwnNo;
import java.io.IOException;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.web.servlet.ModelAndView;

/** Sends a stored response. The handler is skipped, and whatever Spring MVC makes of its null result is dropped. */
final class ReplayDelivery implements Delivery {
    private final Exchange exchange;
    private final Replay replay;

    ReplayDelivery(Exchange exchange, Replay replay) {
        this.exchange = exchange;
        this.replay = replay;
        exchange.response.hold(new Buffer(exchange.account, 0), () -> true);
        exchange.response.mute(true);
    }

    @Override
    public boolean giveWay() {
        exchange.delivery = NONE;
        exchange.response.abandon();
        return true;
    }

    @Override
    public void beforeView(ModelAndView view) {
        view.setView((model, request, response) -> {});
    }

    /** Advice that trips over the null result must not stop a replay, but a denial by Spring Security must. */
    @Override
    public boolean handles(Exception exception) {
        boolean denied = OwnNo.isDenial(exception);
        if (denied) {
            abort(exception);
        }
        return !denied;
    }

    @Override
    public void send() throws IOException {
        if (exchange.request.isAsyncStarted()) {
            // A suspend function is async even when it is skipped, and its second dispatch is still to come.
            return;
        }
        StoredResponse stored = replay.head();
        BufferingResponseWrapper response = exchange.response;
        response.abandon();
        response.setStatus(stored.status());
        response.outcomeHeaders().markAsReplay();
        String previous = "";
        for (Map.Entry<String, String> header : stored.headers()) {
            if (header.getKey().equals(HttpHeaders.CONTENT_TYPE)) {
                response.setContentType(header.getValue());
            } else if (header.getKey().equals(previous)) {
                response.addHeader(previous, header.getValue());
            } else {
                previous = header.getKey();
                response.setHeader(previous, header.getValue());
            }
        }
        if (stored.kind() == StoredResponse.Kind.REDIRECT) {
            response.sendRedirect(response.getHeader(HttpHeaders.LOCATION));
        } else if (stored.kind() == StoredResponse.Kind.ERROR_PAGE) {
            response.sendError(
                    stored.status(),
                    replay.length() == 0 ? null : new String(replay.body().readAllBytes(), UTF_8));
        } else if (replay.length() > 0) {
            replay.body().transferTo(response.getOutputStream());
        }
    }

    @Override
    public void abort(Throwable thrown) {
        giveWay();
        // The error that the client gets in its place is no replay.
        exchange.response.setHeader(OutcomeHeaders.REPLAYED, null);
    }
}
