package dev.onceguard.web;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServletServerHttpResponse;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Answers refusals, ahead of any catch-all {@code @ExceptionHandler} of the application's. */
@RequiredArgsConstructor
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {
    private final ObjectProvider<RefusalRenderer> renderers;
    private final ObjectProvider<RequestMappingHandlerAdapter> adapters;

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }

    @Override
    @SneakyThrows(IOException.class)
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        if (!(exception instanceof IdempotencyException refusal) || response.isCommitted()) {
            return null;
        }
        ProblemDetail problem = Problems.of(refusal, request);
        response.resetBuffer();
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        refusal.retryAfter()
                .ifPresent(wait -> response.setHeader(HttpHeaders.RETRY_AFTER, Long.toString(wait.toSeconds())));
        RefusalRenderer renderer = renderers.getIfAvailable();
        if (renderer != null) {
            write(renderer.render(refusal, problem, request), response);
        } else if (asksForHtml(request)) {
            response.sendError(problem.getStatus(), problem.getDetail());
        } else {
            byte[] body = Problems.json(refusal, problem);
            response.setStatus(problem.getStatus());
            response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
            response.setContentLength(body.length);
            response.getOutputStream().write(body);
        }
        return new ModelAndView();
    }

    /** Browsers name HTML first when they navigate. So does {@code HttpURLConnection}, which adds image/gif. */
    private static boolean asksForHtml(HttpServletRequest request) {
        String accept = request.getHeader(HttpHeaders.ACCEPT);
        return accept != null
                && accept.startsWith(MediaType.TEXT_HTML_VALUE)
                && !accept.startsWith("text/html, image/gif");
    }

    @SuppressWarnings("unchecked") // canWrite has checked the body's class.
    private void write(ResponseEntity<?> entity, HttpServletResponse response) throws IOException {
        response.setStatus(entity.getStatusCode().value());
        entity.getHeaders().forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
        Object body = entity.getBody();
        if (body == null) {
            return;
        }
        MediaType type = requireNonNullElse(entity.getHeaders().getContentType(), MediaType.APPLICATION_JSON);
        HttpMessageConverter<?> converter = adapters.orderedStream()
                .flatMap(adapter -> adapter.getMessageConverters().stream())
                .filter(candidate -> candidate.canWrite(body.getClass(), type))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "No message converter writes the RefusalRenderer's " + body.getClass() + " as " + type));
        ((HttpMessageConverter<Object>) converter).write(body, type, new ServletServerHttpResponse(response));
    }
}
