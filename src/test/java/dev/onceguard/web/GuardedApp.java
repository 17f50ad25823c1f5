package dev.onceguard.web;

import dev.onceguard.CallerResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.Job;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntSupplier;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.MessageSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.StaticMessageSource;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;
import org.springframework.web.servlet.View;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** An application with a catch-all handler and a body-wrapping advice, as many have. Its caller comes in a header. */
@EnableAutoConfiguration
@Import({GuardedApp.Support.class, Handlers.class, AsyncHandlers.class})
public class GuardedApp {
    static IntSupplier work() {
        HttpServletRequest request = request();
        Job job = Job.named(String.valueOf(request.getHeader("Job")));
        String script = request.getHeader("Script");
        return () -> job.run(script);
    }

    private static HttpServletRequest request() {
        return ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getRequest();
    }

    @Bean
    CallerResolver callers() {
        return () -> request().getHeader("User");
    }

    @Bean
    FailureClassifier envelopes() {
        return (type, value) -> value instanceof Map<?, ?> envelope && envelope.containsKey("error");
    }

    /** Consumes a form's body as a CSRF filter does, and sets a header that differs for each request. */
    @Bean
    Filter earlierFilter() {
        return (request, response, chain) -> {
            request.getParameter("_csrf");
            ((HttpServletResponse) response)
                    .setHeader("Trace", UUID.randomUUID().toString());
            chain.doFilter(request, response);
        };
    }

    @Bean
    MessageSource messageSource() {
        StaticMessageSource messages = new StaticMessageSource();
        messages.addMessage("busy", Locale.getDefault(), "One moment");
        messages.addMessage("busy", Locale.FRENCH, "Un instant");
        return messages;
    }

    @Bean
    View receipt() {
        return new View() {
            @Override
            public String getContentType() {
                return "text/html";
            }

            @Override
            public void render(Map<String, ?> model, HttpServletRequest request, HttpServletResponse response)
                    throws IOException {
                response.setContentType("text/html;charset=GBK");
                response.getWriter().write("收据 " + model.get("run"));
            }
        };
    }

    @RestController
    @ControllerAdvice
    @RequiredArgsConstructor
    static class Support implements ResponseBodyAdvice<Object> {
        private final TokenGenerator tokens;

        @GetMapping("/token")
        String token(@RequestParam(defaultValue = "order") String type) {
            return tokens.generatorToken(type).token();
        }

        @GetMapping("/runs/{job}")
        int runs(@PathVariable String job) {
            return Job.named(job).runs();
        }

        @PostMapping("/open/{job}")
        void open(@PathVariable String job) {
            Job.named(job).open();
        }

        @ExceptionHandler
        ResponseEntity<String> everything(Exception e) {
            return ResponseEntity.status(
                            e instanceof AsyncRequestTimeoutException
                                    ? 503
                                    : e instanceof HttpMessageNotReadableException ? 400 : 200)
                    .body("caught");
        }

        @Override
        public boolean supports(MethodParameter type, Class<? extends HttpMessageConverter<?>> converter) {
            return true;
        }

        @Override
        public Object beforeBodyWrite(
                Object body,
                MethodParameter type,
                MediaType media,
                Class<? extends HttpMessageConverter<?>> converter,
                ServerHttpRequest request,
                ServerHttpResponse response) {
            return type.getMethod().getName().equals("fussy") ? List.of(body.toString()) : body;
        }
    }
}
