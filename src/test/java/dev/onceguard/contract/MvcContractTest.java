package dev.onceguard.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.CallerResolver;
import dev.onceguard.testing.App;
import dev.onceguard.testing.ContractAnswers;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.AutoClose;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.util.StreamUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import reactor.core.publisher.Mono;

class MvcContractTest extends HandlerContract {
    @AutoClose
    static final App app = App.start(Routes.class, properties());

    @AutoClose
    static final App early = App.start(Routes.class, properties(EARLY));

    @Override
    protected App server() {
        return app;
    }

    @Override
    App early() {
        return early;
    }

    @EnableAutoConfiguration
    @RestController
    static class Routes {
        @Bean
        CallerResolver callers(ObjectProvider<HttpServletRequest> request) {
            return () -> request.getObject().getHeader("User");
        }

        @Bean
        FilterRegistrationBean<Filter> versions() {
            FilterRegistrationBean<Filter> filter =
                    new FilterRegistrationBean<>((request, response, chain) -> chain.doFilter(
                            new HttpServletRequestWrapper((HttpServletRequest) request) {
                                @Override
                                public String getRequestURI() {
                                    return super.getRequestURI().replaceFirst("^/v1", "");
                                }
                            },
                            response));
            filter.setOrder(0);
            return filter;
        }

        @ExceptionHandler(IllegalStateException.class)
        ResponseEntity<String> handled() {
            return ResponseEntity.status(502).body("handled");
        }

        @PostMapping({"/orders", "/patient", "/kept", "/rejecting", "/optional", "/failing"})
        ResponseEntity<byte[]> order(@RequestHeader HttpHeaders headers, InputStream body) throws IOException {
            return ContractAnswers.run(headers, StreamUtils.copyToString(body, UTF_8));
        }

        @PostMapping("/upload")
        ResponseEntity<byte[]> upload(@RequestHeader HttpHeaders headers, @RequestParam MultipartFile file)
                throws IOException {
            return order(headers, file.getInputStream());
        }

        /** Spring MVC takes a Mono too. */
        @PostMapping("/large")
        Mono<ResponseEntity<byte[]>> large(@RequestHeader HttpHeaders headers) {
            return Mono.fromSupplier(() -> ContractAnswers.run(headers, "x".repeat(2 << 20)));
        }
    }
}
