package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import dev.onceguard.http.RefusalResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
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
        RefusalRenderer renderer = renderers.getIfAvailable();
        RefusalResponse answer = RefusalResponse.of(
                refusal,
                RefusalResponse.statusOf(refusal.code()),
                request::getHeader,
                renderer == null ? null : problem -> renderer.render(refusal, problem, request));
        response.resetBuffer();
        answer.headers().forEach((name, values) -> {
            values.stream().limit(1).forEach(value -> response.setHeader(name, value));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
        response.setStatus(answer.status());
        if (answer.body() instanceof RefusalResponse.Problem problem) {
            response.getOutputStream().write(problem.json());
        } else if (answer.body() instanceof RefusalResponse.ErrorPage page) {
            response.sendError(answer.status(), page.message());
        } else if (answer.body() instanceof RefusalResponse.Rendered own) {
            write(own.value(), own.type(), response);
        }
        return new ModelAndView();
    }

    @SuppressWarnings("unchecked") // canWrite has checked the body's class.
    private void write(Object body, MediaType type, HttpServletResponse response) throws IOException {
        HttpMessageConverter<?> converter = adapters.orderedStream()
                .flatMap(adapter -> adapter.getMessageConverters().stream())
                .filter(candidate -> candidate.canWrite(body.getClass(), type))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "No message converter writes the RefusalRenderer's " + body.getClass() + " as " + type));
        ((HttpMessageConverter<Object>) converter).write(body, type, new ServletServerHttpResponse(response));
    }
}
