package dev.onceguard.web;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.CallerResolver;
import dev.onceguard.http.Origin;
import dev.onceguard.http.Senders;
import dev.onceguard.http.StatusRoute;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.store.Stages;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpMethod;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** Serves {@code onceguard.status-path} under Spring MVC. */
public final class MvcStatusRoute {
    private MvcStatusRoute() {}

    public static RouterFunction<ServerResponse> at(
            String path, StatusRoute route, CallerResolver callers, Senders senders, Supplier<Origin> origins) {
        HandlerFunction<ServerResponse> handler = request -> {
            StatusRoute.Reply reply = Stages.await(route.answer(
                    request.method().equals(HttpMethod.DELETE),
                    request.pathVariable("type"),
                    name -> Collections.list(request.servletRequest().getHeaders(name)),
                    requireNonNullElse(callers.currentCaller(), ""),
                    mayCollide ->
                            CompletableFuture.completedFuture(List.of(senders.ofRequest(origins.get(), mayCollide))),
                    StoredResponse::headOf));
            return ServerResponse.status(reply.status())
                    .cacheControl(CacheControl.noStore())
                    .contentType(reply.type())
                    .build((asked, response) -> {
                        response.getOutputStream().write(reply.json());
                        return null;
                    });
        };
        return RouterFunctions.route()
                .GET(path + "/{type}", handler)
                .DELETE(path + "/{type}", handler)
                .build();
    }
}
